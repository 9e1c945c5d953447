// Chooses the box around all points.
#pragma once

#include "plugin/tree/given_points.hpp"

namespace pairmat {

// Widths are one of these times a power of two. In three dimensions each step doubles the points
// in a leaf, and a few sizes let different clouds share their tables.
inline constexpr double kWidthFamilies[] = {1, 1.25, 1.5625};

struct Extent {
  Extent(const Setting& setting, const GivenPoints& given);

  // The box of width 1, which is a cube in the kernel's lengthscales, within a factor of √2.
  Widths shape{1, 1, 1};
  Widths lower;
  Widths upper;
  int dimension;
};

struct RootChoice {
  Root root;
  int family;
  double width;
  int deepest;  // Below this level, the centres of boxes would be rounded.
};

RootChoice root_around(const Extent& extent, int family);

}  // namespace pairmat
