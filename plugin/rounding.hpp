// What the working precision does to the points.
#pragma once

#include <vector>

#include "plugin/problem.hpp"

namespace pairmat {

// For points up to this far apart along an axis.
void refuse_extent(const Problem& problem, double apart);

// In single precision, coordinates are taken from the cloud's median before they are rounded.
// Points that single precision holds exactly, and all points in double precision, stay as they are.
class Rounding {
 public:
  Rounding() = default;  // Changes nothing.
  // Refuses coordinates, distances and attributes that overflow.
  explicit Rounding(const Problem& problem);

  bool moves_points() const { return !centre_.empty(); }

  // What d is computed from.
  double coordinate(double x, Index axis) const {
    return moves_points() ? static_cast<float>(x - centre_[axis]) : x;
  }

  // Where that leaves the point.
  double position(double x, Index axis) const {
    return moves_points() ? coordinate(x, axis) + centre_[axis] : x;
  }

  double attribute(double x) const { return single_ ? static_cast<float>(x) : x; }

 private:
  bool single_ = false;
  std::vector<double> centre_;
};

}  // namespace pairmat
