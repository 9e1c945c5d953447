#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "data/array.hpp"

namespace pairmat::data::hdf5 {

using Attributes = std::map<std::string, std::variant<std::string, std::int64_t, double>>;

struct Contents {
  std::map<std::string, Array> datasets;
  Attributes attributes;  // Of the root.
};

// The bytes of an HDF5 file, which depend on nothing but the contents. HDF5 does not recover from
// a failed write, so it is kept away from the disk.
std::string file_image(const Contents& contents);

}  // namespace pairmat::data::hdf5
