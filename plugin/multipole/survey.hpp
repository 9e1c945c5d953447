// What a few samples tell about a kernel's far field, for boxes of each size.
#pragma once

#include "plugin/multipole/sampler.hpp"

namespace pairmat {

// Of the entries between a box and its nearest far field.
struct Strength {
  Widths widths;
  double unit = 0;  // Their root mean square. A table holds K over this.
  double largest = 0;
  // For each component of a target. Above 1 for a potential or its gradient, whichever the units
  // make the smaller, so that both keep their digits.
  std::vector<double> emphasis = {};
};

struct Survey {
  std::vector<Strength> levels;
  // Set if the kernel is a power of the scale times itself, so that boxes of width 1 serve for all.
  std::optional<Strength> standard;
  bool jumps = false;  // Somewhere the kernel is not continuous.
};

// `shape` is the box of width 1.
Survey survey_kernel(const Sampler& sampler, const Widths& shape, double root_width, int levels);

// Whether a few directions of the attributes stand for all, as they do for normals and charges.
bool is_linear_in_attributes(const Sampler& sampler, const std::vector<Strength>& levels);

}  // namespace pairmat
