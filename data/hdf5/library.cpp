#include "data/hdf5/library.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace pairmat::data::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

Lock::Lock() : lock_(library_mutex()) {
  // HDF5's exit handler prints if a damaged file has left something open.
  [[maybe_unused]] static const herr_t no_exit_handler = H5dont_atexit();
  [[maybe_unused]] thread_local const herr_t silent = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Id::Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}

Id& Id::operator=(Id&& other) noexcept {
  std::swap(id_, other.id_);
  return *this;
}

Id::~Id() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

std::string last_cause() {
  std::string cause = "unknown cause";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  H5Eclear2(H5E_DEFAULT);
  if (cause.find("version") != std::string::npos) {
    cause += "; if a later HDF5 than " H5_PACKAGE_VERSION
             " wrote it, convert it with that version's h5repack --low=0 --high=1";
  }
  return cause;
}

Shape shape_of_space(hid_t space) {
  std::vector<hsize_t> sides(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sides.data(), nullptr);
  for (hsize_t& side : sides) {
    side = std::min<hsize_t>(side, std::numeric_limits<std::int64_t>::max());
  }
  return {sides.begin(), sides.end()};
}

Id complex_type(hid_t real, const std::string& real_name, const std::string& imaginary_name) {
  const std::size_t size = H5Tget_size(real);
  Id type(H5Tcreate(H5T_COMPOUND, 2 * size));
  H5Tinsert(*type, real_name.c_str(), 0, real);
  H5Tinsert(*type, imaginary_name.c_str(), size, real);
  return type;
}

}  // namespace pairmat::data::hdf5
