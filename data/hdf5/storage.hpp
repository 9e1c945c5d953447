#pragma once

#include <vector>

#include "data/field.hpp"
#include "data/hdf5/object.hpp"

namespace pairmat::data::hdf5 {

// Refuses a dataset whose numbers are not there to be read, since HDF5 answers some such reads
// with zeros. Returns the datasets in other files that hold them.
std::vector<Origin> check_storage(const Object& dataset);

}  // namespace pairmat::data::hdf5
