// Random points. A seed gives the same cloud with every standard library.
#pragma once

#include <cstdint>
#include <string>

#include "data/array.hpp"

namespace pairmat::data {

struct CloudRecipe {
  // "cube": uniform in [0, 1)^D. "sphere": uniform on the unit sphere's surface.
  // "plummer": a Plummer sphere with scale radius 1.
  std::string kind = "cube";
  std::int64_t count = 100'000;
  std::int64_t dimension = 3;
  std::uint64_t seed = 0;
};

Array generate_points(const CloudRecipe& recipe);

// Uniform in [-1, 1), and independent of the points with the same seed.
Array random_vector(const Shape& shape, std::uint64_t seed);

}  // namespace pairmat::data
