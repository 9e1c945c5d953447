#include "cli/selection.hpp"

#include "data/error.hpp"
#include "data/text.hpp"

namespace pairmat::cli {
namespace {

using data::Field;
using data::Input;

struct StoredPoints {
  Field field;
  Input input;
  bool is_default = false;
  bool may_be_columns = true;
};

StoredPoints stored_points(const Input& input, const std::string& reference) {
  const std::optional<Input> whole = reference.empty() ? input : input.whole_file(reference);
  if (whole) {
    return {whole->default_points(), *whole, true, whole->layout().points_may_be_columns()};
  }
  const Field field = input.field(reference);
  return {field, input, false, !field.is_columns};
}

Side oriented(const StoredPoints& stored, const Settings& settings, data::Hints hints) {
  if (!stored.may_be_columns) {
    hints = {data::PointsIn::rows, {}, 0};
  } else if (settings.points_in == "rows") {
    hints.points_in = data::PointsIn::rows;
  } else if (settings.points_in == "columns") {
    hints.points_in = data::PointsIn::columns;
  }
  return {data::as_cloud(stored.field, hints), stored.input, stored.is_default};
}

void find_vector(const Settings& settings, const Input& input, const StoredPoints& points,
                 Selection& selection) {
  if (const std::string& named = settings.solves ? settings.b : settings.x; !named.empty()) {
    selection.vector = input.field(named);
    return;
  }
  try {
    const Input& owner = points.is_default ? points.input : input;
    if (!owner.has_file()) return;
    selection.vector = settings.solves ? owner.default_right_hand_side(points.field)
                                       : owner.default_vector(points.field);
  } catch (const data::InputError& error) {
    selection.why_no_vector = error.what();  // Not every command needs a vector.
  }
}

Selection select_with(const Settings& settings, const Input& input, const StoredPoints& sources) {
  std::optional<StoredPoints> targets;
  if (!settings.targets.empty()) targets = stored_points(input, settings.targets);
  const bool on_targets = targets && settings.gives_rows();

  Selection selection;
  find_vector(settings, input, on_targets ? *targets : sources, selection);
  // The side with the vector goes first, and its dimension tells how the other is stored.
  const bool targets_first = on_targets && selection.vector && !selection.vector->is_constant;
  const Side first =
      oriented(targets_first ? *targets : sources, settings, {{}, selection.vector, 0});
  selection.sources = first;
  if (!targets) return selection;
  const Side second =
      oriented(targets_first ? sources : *targets, settings, {{}, {}, first.cloud.dimension()});
  selection.sources = targets_first ? second : first;
  selection.targets = targets_first ? first : second;
  if (first.cloud.dimension() != second.cloud.dimension()) {
    data::refuse("{} has {} dimensions, but {} has {}", second.cloud.points.label(),
                 second.cloud.dimension(), first.cloud.points.label(), first.cloud.dimension());
  }
  return selection;
}

}  // namespace

std::optional<std::int64_t> chosen_step(const Settings& settings) {
  if (settings.step.empty() || settings.step == "all") return std::nullopt;
  const std::optional<std::int64_t> step = data::parse_integer(settings.step);
  if (!step) data::refuse("--step takes a number or all, not '{}'", settings.step);
  return step;
}

Input open_input(const std::string& file, const Settings& settings) {
  if (settings.step == "all")
    data::refuse("--step all is for apply, solve and info; give one step here");
  return file.empty() ? Input() : Input(file).choose({chosen_step(settings), settings.species});
}

Selection select(const Settings& settings, const Input& input, bool on_triangles) {
  if (on_triangles && settings.points.empty()) {
    if (const std::optional<Field> centroids = input.find("centroids")) {
      return select_with(settings, input, {*centroids, input, true, false});
    }
  }
  return select_with(settings, input, stored_points(input, settings.points));
}

Selection select(const Settings& settings, const data::Array& points) {
  if (!settings.points.empty()) return select(settings, Input());
  const Field field = data::computed(data::named({}, "the generated cloud"), points.shape(),
                                     [points] { return points; });
  return select_with(settings, Input(), {field, Input(), false, false});
}

}  // namespace pairmat::cli
