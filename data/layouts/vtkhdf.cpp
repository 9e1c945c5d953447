// VTKHDF: meshes, which hold all their steps and partitions end to end, grids, and blocks of them.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "data/error.hpp"
#include "data/layouts/layout.hpp"
#include "data/paths.hpp"

namespace pairmat::data {
namespace {

using hdf5::Object;

std::int64_t step_entry(const Object& block, const std::string& table, std::int64_t step) {
  return read_indices(picked(block.at("Steps").at(table).field(), 0, step)).at(0);
}

std::int64_t mesh_point_count(const Object& block, std::int64_t step) {
  Field counts = block.at("NumberOfPoints").field();
  if (const std::optional<Object> steps = block.find("Steps")) {
    // Without these tables, every step has as many partitions as the others.
    const std::int64_t parts =
        steps->has("NumberOfParts")
            ? step_entry(block, "NumberOfParts", step)
            : std::max<std::int64_t>(1, counts.rows() / steps->at("Values").field().rows());
    const std::int64_t first =
        steps->has("PartOffsets") ? step_entry(block, "PartOffsets", step) : step * parts;
    counts = narrowed(counts, 0, first, parts);
  }
  std::int64_t total = 0;
  for (const std::int64_t count : read_indices(counts)) {
    total = std::min(total + count, max_rows + 1);
  }
  return total;
}

// The rows of one step. Without a table of offsets, steps follow each other.
Field mesh_rows(const Object& block, const Field& all, const std::string& offsets,
                std::int64_t step) {
  if (!block.has("Steps")) {
    return block.has("NumberOfPoints") ? narrowed(all, 0, 0, mesh_point_count(block, 0)) : all;
  }
  const std::int64_t count = mesh_point_count(block, step);
  if (block.at("Steps").find(offsets)) {
    return narrowed(all, 0, step_entry(block, offsets, step), count);
  }
  if (all.rows() == count) return all;
  std::int64_t first = 0;
  for (std::int64_t earlier = 0; earlier < step; ++earlier) {
    first += mesh_point_count(block, earlier);
  }
  return narrowed(all, 0, first, count);
}

// (z, y, x, ...) with one more axis before them in a time series.
Field grid_rows(const Object& block, Field field, const std::string& offsets, std::int64_t step,
                std::int64_t count) {
  if (const std::optional<Object> steps = block.find("Steps")) {
    field = picked(field, 0, steps->find(offsets) ? step_entry(block, offsets, step) : step);
  }
  // Writers leave out the axes of a flat grid.
  for (std::size_t axes = std::min<std::size_t>(3, field.rank()); axes > 0; --axes) {
    Field rows = flattened(field, axes);
    if (rows.rows() == count) return rows;
  }
  refuse("{} has the shape {}, but the grid has {} points", field.label(), to_string(field.shape),
         count);
}

std::vector<double> attribute_or(const Object& block, const char* name,
                                 const std::vector<double>& usual) {
  const std::vector<double> values = block.numbers(name);
  if (!values.empty() && values.size() != usual.size()) {
    refuse("{}: {} has {} numbers, not {}", block.label(), name, values.size(), usual.size());
  }
  return values.empty() ? usual : values;
}

Field image_points(const Object& block) {
  const std::vector<double> extent = attribute_or(block, "WholeExtent", {0, -1, 0, -1, 0, -1});
  const std::vector<double> origin = attribute_or(block, "Origin", {0, 0, 0});
  const std::vector<double> spacing = attribute_or(block, "Spacing", {1, 1, 1});
  const std::vector<double> direction =
      attribute_or(block, "Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});
  Shape sides;
  for (std::size_t k = 0; k < 3; ++k) {
    const double side = extent[2 * k + 1] - extent[2 * k] + 1;
    if (!(side >= 0 && side <= max_rows)) refuse("{} has an impossible WholeExtent", block.label());
    sides.push_back(static_cast<std::int64_t>(side));
  }
  Field like;
  like.file = block.file();
  like.name = "the grid of " + block.path();
  const Shape shape{count_of(sides), 3};
  return computed(like, shape, [=] {
    Array points(shape);
    const std::span<double> values = points.reals();
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      std::ranges::copy(origin, &values[3 * row]);
      std::int64_t rest = row;
      for (std::size_t axis = 0; axis < 3; rest /= sides[axis++]) {
        const double along =
            (extent[2 * axis] + static_cast<double>(rest % sides[axis])) * spacing[axis];
        for (std::size_t k = 0; k < 3; ++k) values[3 * row + k] += direction[3 * k + axis] * along;
      }
    }
    return points;
  });
}

bool is_mesh(const Object& block) {
  return block.has("Points") && block.at("Points").field().rank() == 2;
}

class VtkHdf final : public Layout {
 public:
  explicit VtkHdf(Object top) : top_(std::move(top)) {
    if (!top_.has("Assembly")) return;
    blocks_ = top_.children();
    std::erase_if(blocks_,
                  [&](const std::string& name) { return !top_.at(name).has_attribute("Type"); });
    // In the order of the collection, or else by number: Block2 comes before Block10.
    std::ranges::sort(blocks_, {}, [&](const std::string& name) {
      return std::tuple(top_.at(name).number("Index").value_or(0), name.size(), name);
    });
  }

  std::string name() const override { return "VTKHDF " + top_.text("Type"); }
  Names species(std::int64_t) const override { return blocks_; }
  bool species_form_one_cloud() const override { return true; }

  Steps steps() const override {
    for (const std::string& block : blocks_) {
      if (const std::optional<Object> steps = top_.at(block).find("Steps")) {
        const std::int64_t saved = steps->at("Values").field().rows();
        const double declared = steps->number("NSteps").value_or(static_cast<double>(saved));
        return steps_by_index(std::min<std::int64_t>(saved, std::llround(declared)),
                              steps->label());
      }
    }
    return {};
  }

  Field points(const Part& part) const override {
    const Object block = top_.at(part.species);
    if (is_mesh(block)) {
      return mesh_rows(block, block.at("Points").field(), "PointOffsets", part.step);
    }
    if (block.has_attribute("WholeExtent") && !block.has("Points") && !block.has("XCoordinates")) {
      return image_points(block);
    }
    if (block.has("Points")) {
      const Field all = block.at("Points").field();
      const std::int64_t steps = block.has("Steps") ? std::max<std::int64_t>(1, all.rows()) : 1;
      return grid_rows(block, all, "PointOffsets", part.step, count_of(all.shape) / 3 / steps);
    }
    if (block.text("Type") == "RectilinearGrid") return rectilinear_points(block, part.step);
    refuse("{} is a VTK {}, which lists no points; save it as an unstructured grid", block.label(),
           block.text("Type"));
  }

  Names quantities(const Part& part) const override {
    return names_at(top_.at(part.species), "PointData");
  }

  std::optional<Field> quantity(const Part& part, const std::string& name) const override {
    const Object block = top_.at(part.species);
    const std::optional<Field> all = find_field(block, "PointData/" + name);
    if (!all) return std::nullopt;
    const std::string offsets = "PointDataOffsets/" + last_name(all->name);
    return is_mesh(block) ? mesh_rows(block, *all, offsets, part.step)
                          : grid_rows(block, *all, offsets, part.step, points(part).rows());
  }

  std::optional<Field> at_path(const std::string& path, const ChosenStep& step) const override {
    for (const std::string& block : blocks_) {
      const std::string start = child_path(top_.path(), block);
      if (path == start + "/Points") return points({step(), block});
      if (parent_path(path) == start + "/PointData") {
        return quantity({step(), block}, last_name(path));
      }
    }
    return std::nullopt;
  }

 private:
  static Field rectilinear_points(const Object& block, std::int64_t step) {
    const std::vector<double> sides = block.numbers("Dimensions");
    std::vector<Field> axes;
    for (const std::string name : {"XCoordinates", "YCoordinates", "ZCoordinates"}) {
      Field axis = block.at(name).field();
      if (block.find("Steps/" + name + "Offsets") && sides.size() == 3) {
        axis = narrowed(axis, 0, step_entry(block, name + "Offsets", step),
                        std::llround(sides[axes.size()]));
      }
      if (axis.rank() != 1) refuse("{} is not a list of coordinates", axis.label());
      axes.push_back(axis);
    }
    return grid_points(axes);
  }

  Object top_;
  Names blocks_{""};
};

}  // namespace

std::unique_ptr<Layout> vtkhdf_layout(const Object& root) {
  return root.has("VTKHDF") ? std::make_unique<VtkHdf>(root.at("VTKHDF")) : nullptr;
}

}  // namespace pairmat::data
