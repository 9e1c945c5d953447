#include "data/clouds.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "data/error.hpp"
#include "data/field.hpp"

namespace pairmat::data {
namespace {

// The standard fixes the engine's output, but not that of its distributions.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  double open_uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }

  // Box and Muller.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(open_uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

void place_on_sphere(std::span<double> point, double radius, Random& random) {
  double squared = 0;
  for (double& coordinate : point) {
    coordinate = random.normal();
    squared += coordinate * coordinate;
  }
  for (double& coordinate : point) coordinate *= radius / std::sqrt(squared);
}

// The mass within r is m = (1 + 1/r²)^(-3/2).
double plummer_radius(Random& random) {
  return 1 / std::sqrt(std::expm1(-2.0 / 3 * std::log(random.open_uniform())));
}

}  // namespace

Array generate_points(const CloudRecipe& recipe) {
  const bool is_cube = recipe.kind == "cube";
  const bool is_sphere = recipe.kind == "sphere";
  if (!is_cube && !is_sphere && recipe.kind != "plummer") {
    refuse("there is no cloud '{}'; choose cube, sphere or plummer", recipe.kind);
  }
  if (recipe.count < 0 || recipe.dimension < 1) refuse("a cloud needs a count and a dimension");
  check_size({recipe.count, recipe.dimension}, {}, "the cloud");
  Array points({recipe.count, recipe.dimension});
  Random random(recipe.seed);
  const std::span<double> values = points.reals();
  for (std::int64_t row = 0; row < recipe.count; ++row) {
    const std::span<double> point = values.subspan(row * recipe.dimension, recipe.dimension);
    if (is_cube) {
      for (double& coordinate : point) coordinate = random.uniform();
    } else {
      place_on_sphere(point, is_sphere ? 1 : plummer_radius(random), random);
    }
  }
  return points;
}

Array random_vector(const Shape& shape, std::uint64_t seed) {
  check_size(shape, {}, "the random vector");
  Array vector(shape);
  Random random(~seed);
  for (double& value : vector.reals()) value = 2 * random.uniform() - 1;
  return vector;
}

}  // namespace pairmat::data
