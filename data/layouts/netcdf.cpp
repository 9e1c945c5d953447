// netCDF-4: packed and missing values, and variables on a grid.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "data/conventions.hpp"
#include "data/error.hpp"
#include "data/layouts/layout.hpp"
#include "data/paths.hpp"

namespace pairmat::data {
namespace {

using hdf5::Object;

// Tests on the values as they are stored, before they are unpacked.
struct Validity {
  std::vector<double> missing;
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  bool rejects(double value) const {
    return value < lowest || value > highest || std::ranges::find(missing, value) != missing.end();
  }
};

Validity validity_of(const Object& variable, bool is_netcdf, bool single) {
  Validity validity{variable.numbers("missing_value")};
  std::optional<double> fill = variable.number("_FillValue");
  // Without the attribute, the type's default marks what was never written. Bytes have none.
  if (!fill && is_netcdf && variable.bits() > 8) fill = variable.fill_value();
  if (fill) validity.missing.push_back(*fill);
  for (double& value : validity.missing) {
    if (single && std::abs(value) <= std::numeric_limits<float>::max()) {
      value = static_cast<float>(value);
    }
  }
  // Writers disagree on whether the range of a packed variable is packed too.
  if (!is_netcdf || variable.has_attribute("scale_factor")) return validity;
  const std::vector<double> range = variable.numbers("valid_range");
  validity.lowest =
      range.size() == 2 ? range[0] : variable.number("valid_min").value_or(validity.lowest);
  validity.highest =
      range.size() == 2 ? range[1] : variable.number("valid_max").value_or(validity.highest);
  return validity;
}

// Variables whose last dimensions are the axes (z, y, x) or (lat, lon). One more before them is
// time.
class Grid final : public Layout {
 public:
  Grid(Object root, Names axes) : root_(std::move(root)), axes_(std::move(axes)) {
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
      sides_.push_back(root_.at(*axis).field().rows());
      dimensions_.push_back(root_.at(*axis).number("_Netcdf4Dimid").value_or(-1));
    }
  }

  std::string name() const override { return "netCDF-4 grid"; }

  Steps steps() const override {
    std::int64_t count = 0;  // The dimension's own dataset does not grow with its variables.
    for (const std::string& name : root_.children()) {
      const std::optional<Field> field = try_field(root_, name);
      if (field && field->rank() == axes_.size() + 1 &&
          runs_in_time(root_.at(name).numbers("_Netcdf4Coordinates"))) {
        count = std::max(count, field->rows());
      }
    }
    return count == 0 ? Steps{} : steps_by_index(count, root_.file());
  }

  Field points(const Part&) const override {
    std::vector<Field> axes;
    for (const std::string& axis : axes_) axes.push_back(netcdf_variable(root_.at(axis)));
    return grid_points(axes);
  }

  Names quantities(const Part&) const override { return root_.children(); }

  std::optional<Field> quantity(const Part& part, const std::string& name) const override {
    return at_path(name, [&] { return part.step; });
  }

  std::optional<Field> at_path(const std::string& path, const ChosenStep& step) const override {
    std::optional<Field> field = find_field(root_, path);
    if (!field) return field;
    const auto axis = std::ranges::find(axes_, field->name.substr(1));
    if (axis != axes_.end()) return named(picked(points({}), 1, axis - axes_.begin()), field->name);
    if (field->rank() < axes_.size()) return field;

    std::vector<double> dimensions = root_.at(field->name).numbers("_Netcdf4Coordinates");
    if (field->rank() == axes_.size() + 1 && runs_in_time(dimensions)) {
      field = picked(*field, 0, step());
      if (!dimensions.empty()) dimensions.erase(dimensions.begin());
    }
    const bool identified = !dimensions.empty() && dimensions_.front() >= 0;
    if (identified ? dimensions != dimensions_ : field->shape != sides_) {
      field = transposed(*field);
      std::ranges::reverse(dimensions);
    }
    if (field->shape != sides_ || (identified && dimensions != dimensions_)) {
      refuse("{} does not lie on the grid of {}", field->label(), listed(axes_));
    }
    return flattened(*field, axes_.size());
  }

 private:
  bool runs_in_time(const std::vector<double>& dimensions) const {
    const std::optional<Object> time = root_.find("time");
    if (!time || time->text("CLASS") != "DIMENSION_SCALE") return false;
    const std::optional<double> identifier = time->number("_Netcdf4Dimid");
    return !identifier || dimensions.empty() || dimensions.front() == identifier;
  }

  Object root_;
  Names axes_;   // The fastest first.
  Shape sides_;  // The slowest first, like the next.
  std::vector<double> dimensions_;
};

}  // namespace

bool is_netcdf_dimension_only(const Object& dataset) {
  return dataset.text("NAME").starts_with("This is a netCDF dimension but not a netCDF variable");
}

Field netcdf_variable(const Object& dataset) {
  if (is_netcdf_dimension_only(dataset)) {
    refuse("{} is a netCDF dimension with no variable, so it has no values", dataset.label());
  }
  Field field = dataset.field();
  const bool is_netcdf = dataset.has_attribute("_Netcdf4Dimid") ||
                         dataset.has_attribute("_Netcdf4Coordinates") ||
                         dataset.has_attribute("DIMENSION_LIST");
  const bool single = field.scalar.single;
  const Validity validity = validity_of(dataset, is_netcdf, single);
  const double wrap = dataset.text("_Unsigned") == "true" ? std::ldexp(1.0, dataset.bits()) : 0;
  if (is_netcdf || !validity.missing.empty() || wrap != 0) {
    field = mapped(field, [=, label = field.label()](std::span<double> values, const Window& box) {
      for (std::int64_t k = 0; k < std::ssize(values); ++k) {
        if (validity.rejects(values[k])) {
          const Window::Axis rows = box.axes.empty() ? Window::Axis{0, 1, 0} : box.axes.front();
          refuse("{} has a missing value in row {}: {} is its _FillValue, or marked invalid", label,
                 rows.first + k / (std::ssize(values) / rows.count), values[k]);
        }
        if (values[k] < 0) values[k] += wrap;
      }
    });
    field.scalar.single = single;
  }
  return scaled(field, dataset.number("scale_factor").value_or(1),
                dataset.number("add_offset").value_or(0));
}

std::unique_ptr<Layout> netcdf_grid_layout(const Object& root) {
  if (try_field(root, "points")) return nullptr;
  for (const Names& usual : {Names{"x", "y", "z"}, {"lon", "lat"}, {"longitude", "latitude"}}) {
    Names axes;
    for (const std::string& wanted : usual) {
      const std::optional<Field> axis = try_field(root, wanted);
      const std::optional<Object> variable = axis ? root.find(axis->name) : std::nullopt;
      if (!variable || axis->rank() != 1 || variable->text("CLASS") != "DIMENSION_SCALE") break;
      axes.push_back(last_name(axis->name));
    }
    if (axes.size() >= 2) return std::make_unique<Grid>(root, axes);
  }
  return nullptr;
}

}  // namespace pairmat::data
