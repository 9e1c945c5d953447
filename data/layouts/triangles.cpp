// A surface of flat triangles, /vertices and /triangles. Each triangle is one point.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/error.hpp"
#include "data/layouts/layout.hpp"
#include "data/paths.hpp"

namespace pairmat::data {
namespace {

using hdf5::Object;
using Corners = std::array<std::array<double, 3>, 3>;

void centroid(const Corners& corners, double* out) {
  for (std::size_t k = 0; k < 3; ++k) out[k] = (corners[0][k] + corners[1][k] + corners[2][k]) / 3;
}

void corners_from_centroid(const Corners& corners, double* out) {
  std::array<double, 3> centre{};
  centroid(corners, centre.data());
  for (std::size_t k = 0; k < 9; ++k) out[k] = corners[k / 3][k % 3] - centre[k % 3];
}

// By the right-hand rule.
std::array<double, 3> twice_area_vector(const Corners& corners) {
  const auto edge = [&](std::size_t to, std::size_t k) {
    return corners[to][k % 3] - corners[0][k % 3];
  };
  std::array<double, 3> cross{};
  for (std::size_t k = 0; k < 3; ++k) {
    cross[k] = edge(1, k + 1) * edge(2, k + 2) - edge(1, k + 2) * edge(2, k + 1);
  }
  return cross;
}

void area(const Corners& corners, double* out) {
  const auto [x, y, z] = twice_area_vector(corners);
  *out = std::hypot(x, y, z) / 2;
}

void normal(const Corners& corners, double* out) {
  const std::array<double, 3> cross = twice_area_vector(corners);
  const double length = std::hypot(cross[0], cross[1], cross[2]);
  for (std::size_t k = 0; k < 3; ++k) out[k] = length > 0 ? cross[k] / length : 0;
}

Field three_wide(const Object& root, const char* name) {
  Field field = find_field(root, name).value();
  if (field.rank() == 2 && field.shape[1] != 3) field = transposed(field);
  if (field.rank() != 2 || field.shape[1] != 3 || field.scalar.complex) {
    refuse("{} must have three columns of real numbers", field.label());
  }
  return field;
}

// Counted from 0. MATLAB counts from 1, and so does any file that reaches one past the end.
std::vector<std::int64_t> vertex_indices(const Field& triangles, std::int64_t vertices) {
  std::vector<std::int64_t> indices = read_indices(triangles);
  const auto [lowest, highest] = std::ranges::minmax(indices);
  const std::int64_t base = lowest > 0 && (highest == vertices || triangles.from_matlab) ? 1 : 0;
  for (std::size_t k = 0; k < indices.size(); ++k) {
    if (indices[k] - base >= vertices) {
      refuse("{} names vertex {} in row {}, but there are {} vertices", triangles.label(),
             indices[k], k / 3, vertices);
    }
    indices[k] -= base;
  }
  return indices;
}

class Triangles final : public Layout {
 public:
  explicit Triangles(Object root) : root_(std::move(root)) {}

  std::string name() const override { return "triangles"; }

  Field points(const Part& part) const override {
    const std::optional<Field> listed_points = find_field(root_, "points");
    return listed_points ? *listed_points : quantity(part, "centroids").value();
  }

  bool points_may_be_columns() const override { return find_field(root_, "points").has_value(); }

  Names quantities(const Part&) const override {
    Names names = all_paths(root_);
    std::erase_if(names, [](const std::string& path) { return lower_case(path) == "/triangles"; });
    names.insert(names.end(), {"area", "normal"});
    return names;
  }

  std::optional<Field> quantity(const Part&, const std::string& name) const override {
    if (name == "centroids") return measured(name, {3}, centroid);
    if (name == "corners") return measured(name, {9}, corners_from_centroid);
    if (name == "normal") return measured(name, {3}, normal);
    if (name == "area") return measured(name, {}, area);
    return find_field(root_, name);
  }

  std::optional<Field> masses_or_charges(const Part&) const override {
    return masses_or_charges_in(root_, "/");
  }

 private:
  Field measured(const std::string& name, Shape shape,
                 void (*measure)(const Corners&, double*)) const {
    const Field vertices = three_wide(root_, "vertices");
    const Field triangles = three_wide(root_, "triangles");
    shape.insert(shape.begin(), triangles.rows());
    Field field = computed(named(triangles, name), shape, [=] {
      const Array positions = read_finite(vertices);
      const std::vector<std::int64_t> indices = vertex_indices(triangles, positions.rows());
      Array values(shape);
      const std::int64_t width = values.width();
      for (std::int64_t row = 0; row < shape[0]; ++row) {
        Corners corners{};
        for (int k = 0; k < 9; ++k) {
          corners[k / 3][k % 3] = positions[3 * indices[3 * row + k / 3] + k % 3];
        }
        measure(corners, reinterpret_cast<double*>(values.data()) + row * width);
      }
      return values;
    });
    field.origins.insert(field.origins.end(), vertices.origins.begin(), vertices.origins.end());
    for (Origin& origin : field.origins) origin.path = '/' + name;
    return field;
  }

  Object root_;
};

}  // namespace

std::unique_ptr<Layout> triangles_layout(const Object& root) {
  for (const char* name : {"vertices", "triangles"}) {
    if (in_any_case(root.children(), name).empty()) return nullptr;
  }
  return std::make_unique<Triangles>(root);
}

}  // namespace pairmat::data
