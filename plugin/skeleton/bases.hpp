// The bases of all boxes for the points of one side, from the leaves up.
#pragma once

#include "plugin/skeleton/trials.hpp"

namespace pairmat::skeleton {

struct Bases {
  // `allowed` is the error of one box's far field, in the Frobenius norm.
  Bases(const Setting& setting, const Tree& tree, int side, double allowed);

  DeviceStore store;
  std::vector<BoxBasis> boxes;
  BoxBasis* on_device;
  PointArrays points{};     // The skeletons of all boxes.
  double cousin_pairs = 0;  // Of skeleton points, if those of the other side are as many.
};

}  // namespace pairmat::skeleton
