// openPMD 1 and 2. Every quantity comes in SI units.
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

bool is_component(const Object& object) {
  return !object.is_group() || object.has_attribute("value");
}

Field component(const Object& object) {
  const double unit = object.number("unitSI").value_or(1);
  if (!object.is_group()) return scaled(object.field(), unit);
  const std::optional<double> value = object.number("value");
  const double count = object.number("shape").value_or(-1);
  if (!value || !(count >= 0 && count < 0x1p62)) {
    refuse("{} is neither a dataset nor a constant with a value and a shape", object.label());
  }
  Field field = repeated(constant(*value * unit), 0, static_cast<std::int64_t>(count));
  field.file = object.file();
  field.origins = {{object.file(), object.path()}};
  return named(field, object.path());
}

// A record, or one component of it, with its offset added where there is one.
Field with_offset(const Object& species, const std::string& record, const std::string& axis) {
  Field field = component(species.at(record + '/' + axis));
  const std::optional<Object> offset = species.find(record + "Offset/" + axis);
  return offset ? combined(field, component(*offset), std::plus<>()) : field;
}

std::optional<Field> record_of(const Object& species, const std::string& name) {
  const std::optional<Object> found = species.find(name);
  if (!found) return std::nullopt;
  const Names path = split(name, '/');
  if (path.empty() || path.size() > 2) return std::nullopt;
  if (is_component(*found)) return with_offset(species, path[0], path.size() > 1 ? path[1] : "");
  std::vector<Field> columns;
  if (found->has("r") && found->has("t") && !found->has("x")) {
    const Field radius = with_offset(species, name, "r");
    const Field angle = with_offset(species, name, "t");
    columns = {combined(radius, angle, [](double r, double t) { return r * std::cos(t); }),
               combined(radius, angle, [](double r, double t) { return r * std::sin(t); })};
  }
  for (const char* axis : {"x", "y", "z"}) {
    if (found->has(axis)) columns.push_back(with_offset(species, name, axis));
  }
  if (columns.empty()) refuse("{} has none of the components x, y and z", found->label());
  return named(side_by_side(columns), found->path());
}

class OpenPmd final : public Layout {
 public:
  explicit OpenPmd(Object root) : root_(std::move(root)) {
    const std::string base = root_.has_attribute("basePath") ? root_.text("basePath") : "/data/%T/";
    const std::string particles =
        root_.has_attribute("particlesPath") ? root_.text("particlesPath") : "particles";
    const std::size_t mark = base.find("%T");
    if (mark == std::string::npos) {
      groups_[0] = child_path(base, particles);
      return;
    }
    has_steps_ = true;
    const std::string start = base.substr(0, mark);
    const Object series = root_.at(parent_path(start));
    // In HDF5 this encoding holds one iteration, with no group of its own.
    if (root_.text("iterationEncoding") == "variableBased") {
      groups_[std::llround(series.number("snapshot").value_or(0))] =
          child_path(series.path(), particles);
      return;
    }
    for (const std::string& name : series.children()) {
      if (const auto step = number_after(last_name(start), name)) {
        groups_[*step] =
            child_path(child_path(series.path(), name) + base.substr(mark + 2), particles);
      }
    }
    if (groups_.empty()) refuse("{} holds no steps", series.label());
  }

  std::string name() const override { return "openPMD " + root_.text("openPMD"); }

  Steps steps() const override {
    Steps steps;
    for (const auto& [step, group] : groups_) steps.push_back(step);
    return has_steps_ ? steps : Steps{};
  }

  Names species(std::int64_t step) const override {
    const std::optional<Object> particles = root_.find(groups_.at(step));
    if (!particles) return {};
    if (particles->has("position")) return {""};
    Names names = particles->children();
    std::erase_if(names,
                  [&](const std::string& name) { return !particles->at(name).has("position"); });
    return names;
  }

  Field points(const Part& part) const override { return quantity(part, "position").value(); }
  Names quantities(const Part& part) const override { return group(part).children(); }

  std::optional<Field> quantity(const Part& part, const std::string& name) const override {
    return record_of(group(part), name);
  }

  // Of a whole macro-particle. In the BeamPhysics extension, `weight` is that charge.
  std::optional<Field> masses_or_charges(const Part& part) const override {
    const Object species = group(part);
    for (const char* name : {"weight", "charge", "mass"}) {
      const std::optional<Field> field = record_of(species, name);
      if (!field) continue;
      const Object record = species.at(name);
      const std::optional<Field> weighting = record_of(species, "weighting");
      if (!weighting || record.number("macroWeighted").value_or(0) != 0) return field;
      const double power = record.number("weightingPower").value_or(1);
      const auto weigh = [power](double value, double weight) {
        return value * std::pow(weight, power);
      };
      return named(combined(*field, *weighting, weigh), field->name + " * weighting");
    }
    return std::nullopt;
  }

  std::optional<Field> at_path(const std::string& path, const ChosenStep&) const override {
    for (std::string owner = parent_path(path); owner != "/"; owner = parent_path(owner)) {
      const std::optional<Object> species = root_.find(owner);
      if (species && species->has("position")) {
        return record_of(*species, path.substr(owner.size()));
      }
    }
    return std::nullopt;
  }

 private:
  Object group(const Part& part) const {
    return root_.at(child_path(groups_.at(part.step), part.species));
  }

  Object root_;
  std::map<std::int64_t, std::string> groups_;  // Of the particles.
  bool has_steps_ = false;
};

}  // namespace

std::unique_ptr<Layout> openpmd_layout(const Object& root) {
  return root.has_attribute("openPMD") ? std::make_unique<OpenPmd>(root) : nullptr;
}

}  // namespace pairmat::data
