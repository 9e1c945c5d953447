// HDF5 reads on one thread. For large datasets of plain reals, stored whole or with gzip, this
// takes the bytes past it on several.
#pragma once

#include <functional>

#include "data/hdf5/object.hpp"
#include "data/window.hpp"

namespace pairmat::data::hdf5 {

// Returns false, having read nothing, for any other dataset. `read_slowly` gets the part of the
// window in a chunk that is out of the ordinary. The caller must not hold the Lock.
bool read_in_parallel(const Object& dataset, const Shape& shape, const Window& window,
                      const std::function<void(const Window&)>& read_slowly);

}  // namespace pairmat::data::hdf5
