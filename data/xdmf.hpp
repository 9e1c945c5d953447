#pragma once

#include <string>

#include "data/hdf5/image.hpp"
#include "data/result.hpp"

namespace pairmat::data {

// Refuses what ParaView could not show, so that it can be asked before the work is done.
void check_viewable(std::int64_t dimension, const std::string& file_name);

// Such a file holds nothing that cannot be made again, so it may be replaced.
bool is_own_side_file(const std::string& file);

// Adds the datasets that ParaView needs to a result's contents, and returns the XDMF text that
// refers to them. It reads only real arrays, and points with three coordinates.
std::string add_view(hdf5::Contents& contents, const Result& result, const std::string& file_name);

}  // namespace pairmat::data
