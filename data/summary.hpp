#pragma once

#include <cstdint>
#include <vector>

#include "data/array.hpp"

namespace pairmat::data {

// Of the finite points.
struct Summary {
  std::vector<double> lowest;
  std::vector<double> highest;
  std::int64_t duplicates = 0;  // Points at a position that an earlier point has.
  std::int64_t non_finite = 0;
};

Summary summarise(const Array& points);

}  // namespace pairmat::data
