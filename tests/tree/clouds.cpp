#include "tests/tree/clouds.hpp"

#include <cmath>
#include <map>
#include <random>

namespace pairmat::test {

Dense cloud_named(const std::string& name, Index count, Index dimension, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  using Point = std::vector<double>;
  const auto at_radius = [&](Point& point, double radius) {
    double length = 0;
    for (double& x : point) length = std::hypot(length, x = normal(random));
    for (double& x : point) x *= radius / length;
  };
  const std::map<std::string, std::function<void(Point&)>> shapes{
      {"cube", [](Point&) {}},
      {"sphere", [&](Point& p) { at_radius(p, 1); }},
      {"plummer",
       [&](Point& p) { at_radius(p, 1 / std::sqrt(std::pow(0.999 * p[0], -2. / 3) - 1)); }},
      {"plane", [](Point& p) { p.back() = 0; }},
      {"line", [](Point& p) { std::fill(p.begin() + 1, p.end(), 0); }},
      {"clusters", [&](Point& p) { p[0] += random() % 2 == 0 ? 0 : 1000; }},
      {"faces", [](Point& p) { p[0] = std::floor(5 * p[0]) / 4; }}};
  const auto& shape = shapes.at(name);
  Dense points(count, dimension);
  Point point(dimension);
  for (Index i = 0; i < count; ++i) {
    for (double& x : point) x = uniform(random);
    shape(point);
    for (Index k = 0; k < dimension; ++k) points(i, k) = point[k];
  }
  return points;
}

}  // namespace pairmat::test
