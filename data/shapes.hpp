// Which axis of a dataset counts the points.
#pragma once

#include <cstdint>
#include <optional>

#include "data/field.hpp"

namespace pairmat::data {

enum class PointsIn : std::uint8_t { unknown, rows, columns };

struct Cloud {
  Field points;  // (N, D)
  bool stored_in_columns = false;

  std::int64_t count() const { return points.shape[0]; }
  std::int64_t dimension() const { return points.shape[1]; }
};

// What helps to tell (N, D) from (D, N).
struct Hints {
  PointsIn points_in = PointsIn::unknown;
  std::optional<Field> vector;  // On these points.
  std::int64_t dimension = 0;   // Of the other side's points.
};

Cloud as_cloud(const Field& stored, const Hints& hints);

// How many numbers a quantity has for each point, going by its shape.
std::int64_t width_per_point(const Field& stored, const Cloud& cloud);

// (N, width) for a quantity on a cloud, with any further axis kept: (N, width, k). A constant is
// repeated for every point.
Field per_point(const Field& stored, const Cloud& cloud, std::int64_t width);

// The same, but a single value stays (1, 1) and one value a point (N, 1), whatever the width.
Field per_point_or_component(const Field& stored, const Cloud& cloud, std::int64_t width);

}  // namespace pairmat::data
