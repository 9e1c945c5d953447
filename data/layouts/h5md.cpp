// H5MD: /particles/GROUP/ELEMENT is a dataset, or a group with a `value` for each `step`.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "data/error.hpp"
#include "data/layouts/layout.hpp"
#include "data/paths.hpp"

namespace pairmat::data {
namespace {

using hdf5::Object;

// The simulation's step number for each row of an element.
std::vector<std::int64_t> sampled_steps(const Object& element) {
  const Steps rows = steps_by_index(element.at("value").field().rows(), element.label());
  const std::optional<Object> step = element.find("step");
  if (!step) return rows;
  const Field numbers = step->field();
  if (numbers.rank() > 0) return read_indices(numbers);
  const double interval = read(numbers)[0];
  const double offset = step->number("offset").value_or(0);
  Steps steps;
  for (const std::int64_t row : rows) {
    steps.push_back(std::llround(offset + interval * static_cast<double>(row)));
  }
  return steps;
}

bool has_positions(const Object& particles, const std::string& group) {
  const std::optional<Object> position = particles.find(group + "/position");
  return position && (!position->is_group() || position->has("value"));
}

class H5md final : public Layout {
 public:
  explicit H5md(Object particles) : particles_(std::move(particles)) {
    for (const std::string& name : particles_.children()) {
      if (!has_positions(particles_, name)) continue;
      groups_.push_back(name);
      const std::optional<Object> value = particles_.find(name + "/position/value");
      if (value) rows_[name] = value->field().rows();
    }
  }

  std::string name() const override { return "H5MD"; }

  Steps steps() const override {
    if (rows_.empty()) return {};
    const auto longest = std::ranges::max_element(rows_, {}, [](auto& row) { return row.second; });
    return steps_by_index(longest->second, particles_.label());
  }

  Names species(std::int64_t) const override { return groups_; }

  Field points(const Part& part) const override { return quantity(part, "position").value(); }

  Names quantities(const Part& part) const override {
    return particles_.at(part.species).children();
  }

  std::optional<Field> quantity(const Part& part, const std::string& name) const override {
    const std::optional<Field> field = name == "box" ? std::nullopt : element(part, name);
    return field ? std::optional(occupied_rows(part, *field)) : field;
  }

  std::optional<Field> masses_or_charges(const Part& part) const override {
    const std::optional<Field> charges = quantity(part, "charge");
    return charges ? charges : quantity(part, "mass");
  }

  std::optional<Field> at_path(const std::string& path, const ChosenStep& step) const override {
    const std::string element = last_name(path) == "value" ? parent_path(path) : path;
    const std::string group = parent_path(element);
    if (parent_path(group) != particles_.path() || !contains(groups_, last_name(group))) return {};
    return quantity({step(), last_name(group)}, last_name(element));
  }

  std::vector<double> periodic_box(const Part& part) const override {
    const std::optional<Object> box = particles_.at(part.species).find("box");
    if (!box || !contains(box->texts("boundary"), "periodic")) return {};
    const std::optional<Field> stored = element(part, "box/edges");
    if (!stored) return box->numbers("edges");
    // The rows of a matrix are the edges of a triclinic box.
    const Array edges = read(*stored);
    std::vector<double> lengths(edges.rows());
    for (std::int64_t k = 0; k < edges.size(); ++k) {
      lengths[k / edges.width()] = std::hypot(lengths[k / edges.width()], edges[k]);
    }
    return lengths;
  }

 private:
  std::optional<Field> element(const Part& part, const std::string& name) const {
    const Object group = particles_.at(part.species);
    const std::optional<Object> found = group.find(name);
    if (!found || !found->is_group()) return find_field(group, name);
    return named(picked(found->at("value").field(), 0, row_of(part, *found)), found->path());
  }

  // An element may be sampled more or less often than the positions.
  std::int64_t row_of(const Part& part, const Object& element) const {
    const Object position = particles_.at(part.species).at("position");
    if (!position.is_group()) return 0;
    if (element.path() == position.path() || !element.has("step")) return part.step;
    const Steps of_position = sampled_steps(position);
    const Steps own = sampled_steps(element);
    if (part.step >= std::ssize(of_position) || own == of_position) return part.step;
    const auto row = std::ranges::find(own, of_position[part.step]);
    if (row == own.end()) {
      refuse("{} was not saved at the simulation's step {}, where --step {} lies", element.label(),
             of_position[part.step], part.step);
    }
    return row - own.begin();
  }

  // Where particles come and go, a row whose id is the fill value is an empty slot.
  Field occupied_rows(const Part& part, const Field& field) const {
    const std::optional<Object> id = particles_.at(part.species).find("id");
    const auto empty = id ? (id->is_group() ? id->at("value") : *id).fill_value() : std::nullopt;
    if (!empty || field.rank() == 0) return field;
    const Array ids = read(element(part, "id").value());
    if (ids.size() != field.rows()) return field;
    std::vector<std::int64_t> rows;
    for (std::int64_t row = 0; row < ids.size(); ++row) {
      if (ids[row] != *empty) rows.push_back(row);
    }
    Shape shape = field.shape;
    shape.front() = std::ssize(rows);
    return computed(field, shape, [field, shape, rows] {
      const Array all = read_as_double(field);
      Array kept(shape, all.scalar());
      const std::int64_t width = all.width() * all.scalar().reals();
      double* next = kept.reals().data();
      for (const std::int64_t row : rows) {
        next = std::copy_n(&all.reals()[row * width], width, next);
      }
      return kept;
    });
  }

  Object particles_;
  Names groups_;
  std::map<std::string, std::int64_t> rows_;  // Of the positions that change.
};

}  // namespace

std::unique_ptr<Layout> h5md_layout(const Object& root) {
  if (root.has("particles")) {
    const Object particles = root.at("particles");
    const auto is_group = [&](const std::string& name) { return has_positions(particles, name); };
    if (root.has("h5md") || std::ranges::any_of(particles.children(), is_group)) {
      return std::make_unique<H5md>(particles);
    }
  }
  if (root.has("points")) return nullptr;
  // The structure may also start in any other group.
  Names starts = root.descendants();
  std::erase_if(starts, [](const std::string& path) { return last_name(path) != "h5md"; });
  const auto particles =
      starts.size() == 1 ? root.find(parent_path(starts.front()) + "/particles") : std::nullopt;
  return particles ? std::make_unique<H5md>(*particles) : nullptr;
}

}  // namespace pairmat::data
