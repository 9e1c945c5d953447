#include "data/hdf5/storage.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"

namespace pairmat::data::hdf5 {
namespace {

namespace fs = std::filesystem;

void check_filters(const Object& dataset, hid_t creation) {
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    std::array<char, 32> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) {
      refuse(
          "{} needs the compression filter {} ({}), which is not installed; put its plugin in "
          "HDF5_PLUGIN_PATH, or save the dataset with gzip",
          dataset.label(), filter, name.data());
    }
  }
}

// What was never written reads as the fill value. That is a fair way to store a short vector of
// zeros, but a huge one is a writer that died. gzip packs 1,000 to 1 at best.
void check_written(const Object& dataset) {
  const double stored = static_cast<double>(H5Dget_storage_size(*dataset.id()));
  const Shape shape = shape_of_space(*Id(H5Dget_space(*dataset.id())));
  const double declared = static_cast<double>(count_of(shape)) * dataset.bits() / 8;
  if (declared > 0x1p28 && declared > 1e5 * stored) {
    refuse("{} declares the shape {}, but the file stores only {} bytes of it", dataset.label(),
           to_string(shape), stored);
  }
}

// In the order in which HDF5 searches.
fs::path locate_source(const fs::path& holder, fs::path name) {
  if (name == ".") return holder;
  std::error_code ignored;
  if (name.is_absolute() && fs::exists(name, ignored)) return name;
  if (name.is_absolute()) name = name.filename();
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");  // NOLINT(concurrency-mt-unsafe)
  Names folders = split(prefixes != nullptr ? prefixes : "", ':');
  folders.insert(folders.end(),
                 {holder.parent_path(), "", fs::canonical(holder, ignored).parent_path()});
  for (const std::string& folder : folders) {
    if (fs::exists(folder / name, ignored)) return folder / name;
  }
  return holder.parent_path() / name;
}

std::string with_block_number(const std::string& pattern, int block) {
  std::string name;
  for (std::size_t k = 0; k < pattern.size(); ++k) {
    const bool escape = pattern[k] == '%' && k + 1 < pattern.size();
    if (escape) ++k;
    name += escape && pattern[k] == 'b' ? std::to_string(block) : std::string(1, pattern[k]);
  }
  return name;
}

// `chain` holds the virtual datasets that led here.
void check(const Object& dataset, std::vector<Origin> chain, std::vector<Origin>& sources) {
  const std::string holder = fetch_name(
      [&](char* name, std::size_t size) { return H5Fget_name(*dataset.id(), name, size); });
  std::error_code ignored;
  const Origin self{fs::canonical(holder, ignored), dataset.path()};
  if (std::ranges::find(chain, self) != chain.end()) {
    refuse("{} is part of a cycle", dataset.label());
  }
  if (holder != dataset.file() || !chain.empty()) sources.push_back({holder, dataset.path()});

  const Id creation(H5Dget_create_plist(*dataset.id()));
  if (!creation) refuse("{} is not a dataset, or is damaged", dataset.label());
  if (H5Pget_layout(*creation) != H5D_VIRTUAL) {
    check_filters(dataset, *creation);
    check_written(dataset);
    return;
  }
  chain.push_back(self);
  std::size_t count = 0;
  H5Pget_virtual_count(*creation, &count);
  std::vector<Origin> checked;
  for (std::size_t k = 0; k < count; ++k) {
    const auto source_name = [&](auto get) {
      return with_block_number(
          fetch_name([&](char* name, std::size_t size) { return get(*creation, k, name, size); }),
          0);
    };
    const Origin source{locate_source(holder, source_name(H5Pget_virtual_filename)),
                        source_name(H5Pget_virtual_dsetname)};
    if (std::ranges::find(checked, source) != checked.end()) continue;
    checked.push_back(source);
    try {
      check(Object::open(source.file).at(source.path), chain, sources);
    } catch (const InputError& error) {
      refuse("{} is a virtual dataset whose source cannot be read: {}", dataset.label(),
             error.what());
    }
  }
}

}  // namespace

std::vector<Origin> check_storage(const Object& dataset) {
  const Lock lock;
  std::vector<Origin> sources;
  check(dataset, {}, sources);
  return sources;
}

}  // namespace pairmat::data::hdf5
