#include "data/hdf5/image.hpp"

#include <vector>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"

namespace pairmat::data::hdf5 {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw SystemError("HDF5 cannot assemble the output: " + last_cause());
}

Id creation_without_times(hid_t kind) {
  Id creation(H5Pcreate(kind));
  H5Pset_obj_track_times(*creation, false);
  return creation;
}

void add_dataset(hid_t file, const std::string& name, const Array& array) {
  const hid_t real = array.scalar().single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const Id type = array.scalar().complex ? complex_type(real, "r", "i") : Id(H5Tcopy(real));
  const std::vector<hsize_t> sides(array.shape().begin(), array.shape().end());
  const Id space(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
  const Id creation = creation_without_times(H5P_DATASET_CREATE);
  const Id dataset(
      H5Dcreate2(file, name.c_str(), *type, *space, H5P_DEFAULT, *creation, H5P_DEFAULT));
  require(dataset && H5Dwrite(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.data()) >= 0);
}

void add_attribute(hid_t file, const std::string& name, hid_t type, const void* value) {
  const Id space(H5Screate(H5S_SCALAR));
  const Id attribute(H5Acreate2(file, name.c_str(), type, *space, H5P_DEFAULT, H5P_DEFAULT));
  require(attribute && H5Awrite(*attribute, type, value) >= 0);
}

}  // namespace

std::string file_image(const Contents& contents) {
  std::size_t expected = 1 << 16;
  for (const auto& [name, array] : contents.datasets) expected += array.bytes().size();

  const Lock lock;
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(*access, expected, false);
  const Id creation = creation_without_times(H5P_FILE_CREATE);
  // HDF5 tries to open the name first, so it is one that no file can have.
  const Id file(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, *creation, *access));
  require(static_cast<bool>(file));

  for (const auto& [name, array] : contents.datasets) add_dataset(*file, name, array);
  const Id text_type(H5Tcopy(H5T_C_S1));
  H5Tset_size(*text_type, H5T_VARIABLE);
  H5Tset_cset(*text_type, H5T_CSET_UTF8);
  for (const auto& [name, value] : contents.attributes) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      const char* characters = text->c_str();
      add_attribute(*file, name, *text_type, static_cast<const void*>(&characters));
    } else if (const auto* real = std::get_if<double>(&value)) {
      add_attribute(*file, name, H5T_NATIVE_DOUBLE, real);
    } else {
      add_attribute(*file, name, H5T_NATIVE_INT64, &std::get<std::int64_t>(value));
    }
  }

  require(H5Fflush(*file, H5F_SCOPE_LOCAL) >= 0);
  const ssize_t size = H5Fget_file_image(*file, nullptr, 0);
  require(size > 0);
  std::string image(size, '\0');
  require(H5Fget_file_image(*file, image.data(), image.size()) == size);
  return image;
}

}  // namespace pairmat::data::hdf5
