// What a result records of how it was made.
#pragma once

#include <string>

#include "cli/json.hpp"
#include "cli/problem.hpp"
#include "cli/settings.hpp"
#include "data/hdf5/image.hpp"
#include "data/hdf5/object.hpp"

namespace pairmat::cli {

// A hash of every number that was read, the kernel's text, the options and the version. It does not
// depend on paths or times, so a copied input matches and an edited one does not.
std::string fingerprint(const Settings& settings, const Problem& problem);

// The result's attributes. They hold no timings, so that one job always gives the same bytes.
data::hdf5::Attributes provenance(const Settings& settings, const std::string& input,
                                  const Json& run);

// Fills what was not given from a result's record. Code is never taken from a file: only the name
// of a built-in kernel is.
Settings with_recorded(Settings given, const data::hdf5::Object& result);

bool is_kernel_file(const std::string& kernel);

}  // namespace pairmat::cli
