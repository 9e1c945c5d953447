// Result files: /y or /x, where it came from, and on request the side file for ParaView.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "data/array.hpp"
#include "data/hdf5/image.hpp"
#include "data/hdf5/object.hpp"

namespace pairmat::data {

inline constexpr std::int64_t result_format_version = 1;

struct Result {
  Array values;
  hdf5::Attributes provenance;
  std::int64_t components = 1;  // Of the values at each point.
  Array points;                 // If present, they are stored, and the side file is written.
  std::string name = "y";       // Of the values' dataset: y for a product, x for a solution.
  Array history = {};           // A solve's residuals.
};

void write_result(const std::filesystem::path& file, const Result& result, bool replace);

std::filesystem::path side_file_of(std::filesystem::path result);

// Whether this version of pairmat, or another, wrote the file as a result.
bool is_result(const hdf5::Object& root);

// Refuses a result in a later format.
hdf5::Object open_result(const std::string& file);

}  // namespace pairmat::data
