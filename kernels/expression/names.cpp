#include "kernels/expression/names.hpp"

#include <numbers>

#include "kernels/expression/functions.hpp"
#include "kernels/expression/spelling.hpp"

namespace pairmat::expression {
namespace {

bool is_point(std::string_view name) { return name == "p" || name == "q" || name == "d"; }

template <class Map>
std::vector<std::string> keys(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& [name, value] : map) names.push_back(name);
  return names;
}

std::string_view usual_name(std::string_view function) {
  static const std::map<std::string_view, std::string_view> synonyms = {
      {"abs", "fabs"},     {"min", "fmin"},       {"max", "fmax"},     {"nexttoward", "nextafter"},
      {"ilogb", "logb"},   {"nearbyint", "rint"}, {"lrint", "rint"},   {"llrint", "rint"},
      {"lround", "round"}, {"llround", "round"},  {"scalbn", "ldexp"}, {"scalbln", "ldexp"}};
  const auto found = synonyms.find(function);
  return found == synonyms.end() ? function : found->second;
}

}  // namespace

Id Names::plain(const Token& name) {
  if (name.text == "pi") return graph_.number(std::numbers::pi);
  if (name.text == "r2") return coincident_ ? graph_.number(0) : graph_.r2();
  if (name.text == "r") return coincident_ ? graph_.number(0) : graph_.apply("sqrt", {graph_.r2()});
  if (name.text == "same_index" && coincident_) {
    return graph_.insert({.kind = Kind::same_index, .type = Type::truth});
  }
  const ParameterValue* value = find_parameter(name);
  if (value == nullptr) fail_unknown(name);
  if (value->numbers.size() != 1) {
    tokens_.fail(name,
                 fmt::format("the parameter '{0}' has {1} numbers, and one is needed here; {0}[k] "
                             "picks one, and {0}(u) interpolates",
                             name.text, value->numbers.size()),
                 Cause::input);
  }
  return graph_.insert({.kind = Kind::parameter,
                        .name = std::string(name.text),
                        .type = value->is_complex ? Type::complex : Type::real});
}

Id Names::indexed(const Token& name, int index) {
  if (is_point(name.text)) {
    require_index_below(name, index, request_.dimension);
    if (coincident_ && name.text == "d") return graph_.number(0);
    const std::string point(coincident_ ? "p" : name.text);
    return graph_.insert({.kind = Kind::coordinate, .name = point, .index = index});
  }
  const ParameterValue* value = find_parameter(name);
  if (value == nullptr) fail_unknown(name);
  require_real(name, *value);
  require_index_below(name, index, value->numbers.size());
  return graph_.insert({.kind = Kind::parameter, .name = std::string(name.text), .index = index});
}

Id Names::attribute(const Token& point, const Token& name, int index) {
  const bool of_target = point.text == "p";
  if (!of_target && point.text != "q") {
    tokens_.fail(point, "only the target p and the source q have attributes");
  }
  const auto& widths = of_target ? request_.target_attributes : request_.source_attributes;
  const auto found = widths.find(std::string(name.text));
  if (found == widths.end()) {
    tokens_.fail(name,
                 fmt::format("the {} have no attribute '{}'{}", of_target ? "targets" : "sources",
                             name.text, did_you_mean(name.text, keys(widths))));
  }
  const int width = found->second;
  if (index == kNoIndex && width != 1) {
    tokens_.fail(name, fmt::format("'{0}' has {1} components: pick one, as in {2}.{0}[0]",
                                   name.text, width, point.text));
  }
  if (index != kNoIndex) require_index_below(name, index, width);
  return graph_.insert({.kind = of_target ? Kind::target_attribute : Kind::source_attribute,
                        .name = found->first,
                        .index = width == 1 ? kNoIndex : index});
}

Id Names::call(const Token& name, const std::vector<Id>& arguments) {
  const ParameterValue* value = find_parameter(name);
  if (value == nullptr || value->numbers.size() < 2) return function(name, arguments);
  require_real(name, *value);
  if (arguments.size() != 1 || graph_[arguments[0]].type != Type::real) {
    tokens_.fail(name, fmt::format("the table '{}' takes one real argument", name.text));
  }
  return graph_.insert(
      {.kind = Kind::table, .name = std::string(name.text), .operands = arguments});
}

Id Names::function(const Token& name, const std::vector<Id>& arguments) {
  const Function* function = find_function(name.text);
  if (function == nullptr && find_parameter(name) != nullptr) {
    tokens_.fail(name,
                 fmt::format("'{}' is one number, not a table; is a '*' missing?", name.text));
  }
  if (function == nullptr) {
    std::vector<std::string> known = keys(request_.parameters);
    for (const Function& other : kFunctions) known.emplace_back(other.name);
    tokens_.fail(name,
                 fmt::format("unknown function '{}'{}", name.text, did_you_mean(name.text, known)));
  }
  if (std::ssize(arguments) != function->arity) {
    tokens_.fail(name,
                 fmt::format("'{}' takes {} argument{}, but has {}", name.text, function->arity,
                             function->arity == 1 ? "" : "s", arguments.size()));
  }
  const Id x = arguments.front();
  const bool is_complex =
      std::ranges::any_of(arguments, [&](Id id) { return graph_[id].type == Type::complex; });
  if (is_complex && !has_trait(name.text, kTakesComplex)) {
    tokens_.fail(name,
                 fmt::format("'{}' takes real arguments, and this one is complex", name.text));
  }
  const std::string_view usual = usual_name(name.text);
  if (usual == "arg" || (usual == "fabs" && is_complex)) {
    return graph_.apply(usual == "arg" ? "atan2" : "hypot",
                        {graph_.apply("imag", {x}), graph_.apply("real", {x})});
  }
  if (usual == "rsqrt") return graph_.apply("/", {graph_.number(1), graph_.apply("sqrt", {x})});
  if (usual == "ldexp") {
    return graph_.apply("*", {x, graph_.apply("exp2", {graph_.apply("trunc", {arguments[1]})})});
  }
  return graph_.apply(usual, arguments);
}

const ParameterValue* Names::find_parameter(const Token& name) const {
  const auto found = request_.parameters.find(std::string(name.text));
  return found == request_.parameters.end() ? nullptr : &found->second;
}

void Names::require_index_below(const Token& name, int index, std::size_t count) const {
  if (static_cast<std::size_t>(index) < count) return;
  tokens_.fail(name,
               fmt::format("{0}[{1}] does not exist: '{0}' has {2} component{3}, counted from 0",
                           name.text, index, count, count == 1 ? "" : "s"));
}

void Names::require_real(const Token& name, const ParameterValue& value) const {
  if (!value.is_complex) return;
  tokens_.fail(name,
               fmt::format("the array '{}' is complex: give its real and imaginary parts as two "
                           "parameters",
                           name.text),
               Cause::input);
}

void Names::fail_unknown(const Token& name) const {
  std::vector<std::string> known = keys(request_.parameters);
  known.insert(known.end(), {"r", "r2", "pi"});
  std::string advice = did_you_mean(name.text, known);
  if (is_point(name.text)) {
    advice = fmt::format("; a coordinate is written {}[0]", name.text);
  } else if (name.text == "i" || name.text == "j") {
    advice = "; the imaginary unit is 1i";
    if (coincident_) advice += ", and same_index tells whether i = j";
  } else if (find_function(name.text) != nullptr) {
    advice = fmt::format("; the function is called as {}(...)", name.text);
  } else if (request_.source_attributes.contains(std::string(name.text))) {
    advice = fmt::format("; the attribute is written p.{0} or q.{0}", name.text);
  } else if (advice.empty()) {
    advice = "; if it is a parameter, give it a value";
  }
  tokens_.fail(name, fmt::format("unknown name '{}'{}", name.text, advice));
}

}  // namespace pairmat::expression
