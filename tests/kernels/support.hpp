// Single entries of a kernel, through the public interface.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "tests/plugin/support.hpp"

namespace pairmat::test {

using Point = std::array<double, 3>;

inline Point operator+(const Point& a, const Point& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Point operator*(double s, const Point& a) { return {s * a[0], s * a[1], s * a[2]}; }
inline Point operator-(const Point& a, const Point& b) { return a + -1 * b; }
inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline double length(const Point& a) { return std::sqrt(dot(a, a)); }
inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// `per_row` points make a row.
template <class Float = double>
Array rows_of(const std::vector<Point>& points, Index per_row = 1) {
  std::vector<Float> numbers;
  for (const Point& point : points) numbers.insert(numbers.end(), point.begin(), point.end());
  return {std::move(numbers), 3 * per_row};
}

inline Options between(const std::string& kernel, const NamedArrays& parameters,
                       const std::vector<Point>& targets, const std::vector<Point>& sources) {
  Options options;
  options.kernel = kernel;
  options.parameters = parameters;
  options.targets = rows_of(targets);
  options.sources = rows_of(sources);
  return options;
}

// Column by column through the tile loops, which compiles only the loop for one vector.
inline Dense matrix_of(const Operator& op) {
  Dense matrix(op.rows(), op.columns());
  for (Index j = 0; j < matrix.columns; ++j) {
    Dense unit(matrix.columns, 1);
    unit(j) = 1;
    const Dense column = times(op, unit);
    for (Index i = 0; i < matrix.rows; ++i) matrix(i, j) = column(i);
  }
  return matrix;
}

}  // namespace pairmat::test
