// Sorts points along a Morton curve, which makes tiles compact and brings equal points together.
#pragma once

#include <vector>

#include "plugin/rounding.hpp"

namespace pairmat {

// See PointArrays.
struct OrderedSide {
  std::vector<int> order;
  std::vector<int> first;
  std::vector<int> last;
  std::vector<int> site;
};

// Indices in the input.
struct PointPair {
  int target;
  int source;
  Meeting meeting;
};

struct SpatialOrder {
  OrderedSide sources;
  OrderedSide targets;              // Empty if the targets are the sources.
  Index duplicates = 0;             // Sources at a position that an earlier source has.
  Index merged = 0;                 // Positions that rounding made equal to another.
  std::vector<PointPair> examples;  // A few pairs with equal coordinates, of each kind.
};

// Beside this few points of another set, a large set stays in the input's order: shuffling its
// vector would cost about as much as the sum itself.
inline constexpr int kFewPoints = 512;

// The refusal of a merged pair between which the kernel is singular.
Fault merged_fault(const Problem& problem, const PointPair& pair);

SpatialOrder spatial_order(const Problem& problem, const Rounding& rounding);

}  // namespace pairmat
