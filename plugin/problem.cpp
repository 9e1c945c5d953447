#include "plugin/problem.hpp"

#include <algorithm>
#include <span>

#include "kernels/parameter_block.hpp"
#include "plugin/outer_terms.hpp"
#include "tiles/tree/arguments.hpp"

namespace pairmat {
namespace {

std::span<const pairmat_named_array> items_of(const pairmat_named_arrays& list, const char* what) {
  if (list.count < 0 || (list.count > 0 && list.items == nullptr)) {
    throw Fault(Cause::input, "the list of {} {} is null or has a negative count", list.count,
                what);
  }
  const std::span items(list.items, static_cast<std::size_t>(list.count));
  for (std::size_t k = 0; k < items.size(); ++k) {
    if (items[k].name == nullptr) throw Fault(Cause::input, "one of the {} has a null name", what);
    const std::string_view name = items[k].name;
    if (std::ranges::any_of(items.first(k),
                            [&](const auto& other) { return name == other.name; })) {
      throw Fault(Cause::input, "'{}' stands twice among the {}", name, what);
    }
  }
  return items;
}

std::map<std::string, int> attribute_widths(const pairmat_points& points) {
  std::map<std::string, int> widths;
  for (const pairmat_named_array& item : items_of(points.attributes, "attributes")) {
    widths[item.name] = static_cast<int>(std::clamp<Index>(item.value.columns, 0, kMostDimensions));
  }
  return widths;
}

Derivative derivative_from(int value) {
  if (value < PAIRMAT_VALUE || value > PAIRMAT_VALUE_AND_GRADIENT) {
    throw Fault(Cause::input, "unknown derivative {}", value);
  }
  return static_cast<Derivative>(value);
}

Accuracy read_accuracy(const pairmat_options& options) {
  constexpr Index kUsualApplies = 100;
  const bool single = options.precision == PAIRMAT_SINGLE;
  if (!(options.tolerance >= 0 && options.tolerance < 1)) {
    throw Fault(Cause::input, "the tolerance is {}, but must be below 1, or 0 for the exact sum",
                options.tolerance);
  }
  if (options.tolerance != 0 && options.tolerance < exact_bound(single)) {
    throw Fault(Cause::input, "a tolerance of {} is below the {} that {} precision can keep{}",
                options.tolerance, exact_bound(single), single ? "single" : "double",
                single ? "; use double precision" : "");
  }
  if (options.applies < 0) {
    throw Fault(Cause::input, "applies is {}, but cannot be negative", options.applies);
  }
  if (options.method < PAIRMAT_AUTO || options.method > PAIRMAT_SKELETON) {
    throw Fault(Cause::input, "unknown method {}", options.method);
  }
  if (options.method >= PAIRMAT_MULTIPOLE && options.tolerance == 0) {
    throw Fault(Cause::input, "the {} method needs a tolerance",
                method_name(static_cast<pairmat_method>(options.method)));
  }
  return {options.tolerance, options.applies != 0 ? options.applies : kUsualApplies,
          static_cast<pairmat_method>(options.method), options.check_products != 0};
}

// Replaces what `given` holds. `side` is "sources" or "targets".
void read_cloud(Cloud& cloud, const pairmat_points& given, const char* side,
                const ArrayReader& reader, const Accuracy& accuracy) {
  if (given.coordinates.rows > kMostPoints) {
    throw Fault(Cause::input, "there are {} {}, but the limit is {}", given.coordinates.rows, side,
                kMostPoints);
  }
  if (is_present(given.coordinates)) {
    cloud.coordinates =
        std::make_shared<Coordinates>(given.coordinates, fmt::format("the {}", side), reader,
                                      accuracy.tolerance > 0 && accuracy.method != PAIRMAT_EXACT &&
                                          given.coordinates.columns <= kTreeAxes);
  }
  for (const pairmat_named_array& item : items_of(given.attributes, "attributes")) {
    const std::string name = fmt::format("the attribute '{}'", item.name);
    if (item.value.rows != cloud.count() && item.value.rows != 1) {
      throw Fault(Cause::input, "{} has {} rows, but there are {} {}", name, item.value.rows,
                  cloud.count(), side);
    }
    cloud.attributes[item.name] = reader.real(item.value, name);
  }
}

void check_attributes(const Problem& problem) {
  const ResolvedKernel& kernel = problem.kernel;
  const auto check_side = [&](const Cloud& cloud, const std::vector<DeclaredAttribute>& wanted,
                              const char* side) {
    for (const DeclaredAttribute& attribute : wanted) {
      const auto found = cloud.attributes.find(attribute.name);
      if (found == cloud.attributes.end()) {
        throw Fault(Cause::input, "{} needs the attribute '{}' on the {}", kernel.title(),
                    attribute.name, side);
      }
      if (found->second.columns != attribute.width) {
        throw Fault(Cause::input, "the attribute '{}' has {} columns, but {} needs {}",
                    attribute.name, found->second.columns, kernel.title(), attribute.width);
      }
    }
    for (const auto& [name, values] : cloud.attributes) {
      if (std::ranges::find(wanted, name, &DeclaredAttribute::name) == wanted.end()) {
        throw Fault(Cause::input, "{} has no use for the attribute '{}' on the {}", kernel.title(),
                    name, side);
      }
    }
  };
  std::vector<DeclaredAttribute> on_sources = kernel.source_attributes();
  const std::vector<DeclaredAttribute> on_targets = kernel.target_attributes();
  if (problem.self()) on_sources.insert(on_sources.end(), on_targets.begin(), on_targets.end());
  check_side(*problem.sources, on_sources, "sources");
  if (!problem.self()) check_side(*problem.targets, on_targets, "targets");
}

std::shared_ptr<const Cloud> moved(const Cloud& cloud, const pairmat_points& given,
                                   const char* side, const ArrayReader& reader,
                                   const Accuracy& accuracy) {
  const Coordinates& old = *cloud.coordinates;
  const pairmat_array& fresh = given.coordinates;
  if (is_present(fresh) && (fresh.rows != old.count() || fresh.columns != old.dimension())) {
    throw Fault(Cause::input, "the new {} are {} x {}, but the operator's are {} x {}", side,
                fresh.rows, fresh.columns, old.count(), old.dimension());
  }
  auto result = std::make_shared<Cloud>(cloud);
  read_cloud(*result, given, side, reader, accuracy);
  return result;
}

bool is_given(const pairmat_points* points) {
  return points != nullptr && (is_present(points->coordinates) || points->attributes.count != 0);
}

}  // namespace

void Cloud::gather(const std::vector<DeclaredAttribute>& wanted, Index i, double* fields) const {
  for (const DeclaredAttribute& attribute : wanted) {
    const HostArray& values = attributes.at(attribute.name);
    const Index row = values.rows == 1 ? 0 : i;
    fields = std::copy_n(&values.numbers[row * values.columns], values.columns, fields);
  }
}

bool Problem::is_complex() const {
  return kernel.declaration.complex_result || terms->left.is_complex || terms->weights.is_complex ||
         terms->shift.is_complex || terms->correction.values.is_complex;
}

bool Problem::is_symmetric() const {
  const HostArray& left = terms->left;
  const HostArray& weights = terms->weights;
  const bool balanced = (left.size() <= 1 && weights.size() <= 1) ||
                        (left.is_complex == weights.is_complex && left.numbers == weights.numbers);
  return self() && kernel.symmetric() && balanced && terms->correction.columns.empty();
}

int dimension_of(const pairmat_array& sources, const pairmat_array& targets) {
  if (sources.columns < 1 || sources.columns > kMostDimensions) {
    throw Fault(Cause::input, "the sources have {} columns, but points need 1 to {} coordinates",
                sources.columns, kMostDimensions);
  }
  if (targets.columns != sources.columns) {
    throw Fault(Cause::input, "the targets have {} coordinates, but the sources have {}",
                targets.columns, sources.columns);
  }
  return static_cast<int>(sources.columns);
}

Parameters read_parameters(const pairmat_named_arrays& parameters, const ArrayReader& reader) {
  Parameters result;
  for (const pairmat_named_array& item : items_of(parameters, "parameters")) {
    const std::string name = fmt::format("the parameter '{}'", item.name);
    const HostArray values = reader.copy(item.value, name);
    if (values.size() == 0) throw Fault(Cause::input, "{} has no value", name);
    result[item.name] = {values.as_complex(), values.is_complex};
  }
  return result;
}

KernelRequest read_kernel_request(const pairmat_options& options, const ArrayReader& reader) {
  const bool self = !is_present(options.targets.coordinates);
  if (self && is_given(&options.targets)) {
    throw Fault(Cause::input,
                "target attributes need targets; without them the sources' attributes serve both");
  }
  if (options.precision != PAIRMAT_DOUBLE && options.precision != PAIRMAT_SINGLE) {
    throw Fault(Cause::input, "unknown precision {}", options.precision);
  }
  return {options.kernel != nullptr ? options.kernel : "",
          options.at_zero != nullptr ? options.at_zero : "",
          dimension_of(options.sources.coordinates,
                       (self ? options.sources : options.targets).coordinates),
          read_parameters(options.parameters, reader),
          attribute_widths(self ? options.sources : options.targets),
          attribute_widths(options.sources),
          derivative_from(options.target_derivative),
          derivative_from(options.source_derivative)};
}

Problem read_problem(const pairmat_options& options, const ArrayReader& reader) {
  Problem problem;
  problem.kernel = resolve_kernel(read_kernel_request(options, reader),
                                  [&] { return reader.device.compiler(); });
  parameter_block(problem.kernel);  // Refuses bad parameters before any points are copied.
  problem.single = options.precision == PAIRMAT_SINGLE;
  problem.line_info = options.line_info != 0;
  problem.accuracy = read_accuracy(options);
  problem.progress = {options.progress, options.progress_context};
  const auto read = [&](const pairmat_points& given, const char* side) {
    auto cloud = std::make_shared<Cloud>();
    read_cloud(*cloud, given, side, reader, problem.accuracy);
    return cloud;
  };
  problem.sources = read(options.sources, "sources");
  problem.targets = is_given(&options.targets) ? read(options.targets, "targets") : problem.sources;
  check_attributes(problem);
  problem.terms = std::make_shared<OuterTerms>(read_outer_terms(options, problem, reader));
  return problem;
}

Problem with_points(Problem problem, const pairmat_points* sources, const pairmat_points* targets,
                    const ArrayReader& reader) {
  const bool self = problem.self();
  if (self && is_given(targets)) {
    throw Fault(Cause::input, "this operator's targets are its sources, so they cannot move alone");
  }
  if (is_given(sources)) {
    problem.sources = moved(*problem.sources, *sources, "sources", reader, problem.accuracy);
  }
  if (is_given(targets)) {
    problem.targets = moved(*problem.targets, *targets, "targets", reader, problem.accuracy);
  }
  if (self) problem.targets = problem.sources;
  check_attributes(problem);
  return problem;
}

}  // namespace pairmat
