#include "data/shapes.hpp"

#include "data/error.hpp"

namespace pairmat::data {
namespace {

// Up to this many coordinates, a short axis is more likely the dimension than the count.
constexpr std::int64_t usual_dimension = 3;

bool holds_points_in_columns(const Field& stored, const Hints& hints) {
  const std::int64_t rows = stored.shape[0];
  const std::int64_t columns = stored.shape[1];
  if (hints.dimension > 0 && (hints.dimension == rows) != (hints.dimension == columns)) {
    return hints.dimension == rows;
  }
  if (hints.points_in != PointsIn::unknown) return hints.points_in == PointsIn::columns;
  if (rows == columns) return false;
  // A vector of three values does not turn a thousand points into three.
  if (rows > usual_dimension && columns <= usual_dimension) return false;
  if (hints.vector && !hints.vector->is_constant && hints.vector->rank() > 0) {
    const Shape vector = squeezed(*hints.vector).shape;
    const bool fits_rows = vector.front() == rows;
    const bool fits_columns =
        vector.front() == columns || (rows < columns && vector.back() == columns);
    if (fits_rows != fits_columns) return fits_columns;
  }
  if (rows == 1) return true;
  if (rows > usual_dimension || rows > columns || rows == 0) return false;
  if (stored.from_matlab && columns <= usual_dimension) return false;
  ask("{} has the shape {}: that is {} points in {} dimensions or {} in {}; say which with "
      "--points-in rows or --points-in columns",
      stored.label(), to_string(stored.shape), rows, columns, columns, rows);
}

// With the points along the first axis.
Field aligned(const Field& stored, const Cloud& cloud) {
  const std::int64_t count = cloud.count();
  Field field = count == 1 && stored.rows() == 1 ? stored : squeezed(stored);
  if (cloud.stored_in_columns && field.shape.back() == count) field = transposed(field);
  return field;
}

[[noreturn]] void refuse_count(const Field& field, const Cloud& cloud) {
  refuse("{} has {} rows, but {} has {} points{}", field.label(), field.rows(), cloud.points.name,
         cloud.count(),
         field.rank() == 1 && field.rows() == cloud.dimension()
             ? "; if its columns are the points, add --points-in columns"
             : "");
}

}  // namespace

Cloud as_cloud(const Field& stored, const Hints& hints) {
  if (stored.scalar.complex) refuse("{} is complex, but points are real", stored.label());
  if (stored.rank() > 2) {
    refuse("{} has the shape {}, but points have the shape (N, D)", stored.label(),
           to_string(stored.shape));
  }
  if (stored.rank() < 2) {
    return {repeated(stored.rank() == 0 ? repeated(stored, 0, 1) : stored, 1, 1)};
  }
  const bool in_columns = !stored.is_constant && holds_points_in_columns(stored, hints);
  Cloud cloud{in_columns ? transposed(stored) : stored, in_columns};
  if (cloud.dimension() == 0) refuse("{} is empty", stored.label());
  return cloud;
}

std::int64_t width_per_point(const Field& stored, const Cloud& cloud) {
  if (stored.is_constant) return count_of(stored.shape);
  const Shape shape = aligned(stored, cloud).shape;
  return count_of({shape.begin() + 1, shape.end()});
}

Field per_point(const Field& stored, const Cloud& cloud, std::int64_t width) {
  const std::int64_t count = cloud.count();
  if (stored.rank() == 0) return repeated(repeated(stored, 0, width), 0, count);
  Field field =
      stored.is_constant ? repeated(picked(stored, 0, 0), 0, count) : aligned(stored, cloud);
  if (field.rows() == count * width && field.rows() != count) {
    // Flat, with each point's components together.
    Shape shape = field.shape;
    shape.front() = width;
    shape.insert(shape.begin(), count);
    field = reshaped(field, shape);
  }
  if (field.rows() != count) refuse_count(field, cloud);
  if (width == 1 && field.rank() < 3) field = repeated(field, 1, 1);
  if (field.rank() < 2 || field.rank() > 3 || field.shape[1] != width) {
    refuse("{} has the shape {}, but the kernel takes {} for each point: ({}, {})", stored.label(),
           to_string(stored.shape), width == 1 ? "one value" : fmt::format("{} components", width),
           count, width);
  }
  return field;
}

Field per_point_or_component(const Field& stored, const Cloud& cloud, std::int64_t width) {
  if (count_of(stored.shape) == 1) return reshaped(stored, {1, 1});
  const bool one_a_point = !stored.is_constant && count_of(stored.shape) == cloud.count();
  Field field = per_point(stored, cloud, one_a_point ? 1 : width);
  if (field.rank() > 2) {
    refuse("{} has the shape {}, with more than one value for each component", stored.label(),
           to_string(stored.shape));
  }
  return field;
}

}  // namespace pairmat::data
