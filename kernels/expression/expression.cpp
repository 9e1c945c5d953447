#include "kernels/expression/expression.hpp"

#include <algorithm>

#include "kernels/expression/functions.hpp"
#include "kernels/expression/limit.hpp"
#include "kernels/expression/parser.hpp"
#include "kernels/expression/rearrange.hpp"
#include "kernels/expression/symmetry.hpp"
#include "kernels/expression/writer.hpp"
#include "kernels/fault.hpp"

namespace pairmat {
namespace expression {
namespace {

Takes takes_of(const Node& parameter) {
  if (parameter.kind == Kind::table) return Takes::table;
  if (parameter.index != kNoIndex) return Takes::list;
  return parameter.type == Type::complex ? Takes::complex : Takes::real;
}

std::vector<DeclaredParameter> parameters_used(const Graph& graph, const std::vector<Id>& formulas,
                                               const Parameters& given) {
  std::map<std::string, Takes> used;
  for (const Id id : graph.needed_by(formulas)) {
    const Node node = graph[id];
    if (node.kind != Kind::parameter && node.kind != Kind::table) continue;
    if (used.emplace(node.name, takes_of(node)).first->second != takes_of(node)) {
      throw Fault(Cause::kernel,
                  "the expression uses '{}' as more than one of a number, a list and a table",
                  node.name);
    }
  }
  std::vector<DeclaredParameter> declared;
  for (const auto& [name, value] : given) {
    if (name == "r" || name == "r2" || name == "pi") {
      throw Fault(Cause::input, "a parameter cannot be called '{}', which an expression defines",
                  name);
    }
    if (!used.contains(name)) {
      throw Fault(Cause::input, "the parameter '{}' is given, but the expression does not use it",
                  name);
    }
    declared.push_back({name, used.at(name), std::nullopt});
  }
  return declared;
}

bool is_separation(const Node& node) {
  return node.kind == Kind::r2 || (node.kind == Kind::coordinate && node.name == "d");
}

std::vector<DeclaredAttribute> attributes_used(const Graph& graph, const std::vector<Id>& formulas,
                                               Kind side, const std::map<std::string, int>& given) {
  std::vector<DeclaredAttribute> declared;
  for (const auto& attribute : given) {
    const auto is_it = [&](const Node& node) {
      return node.kind == side && node.name == attribute.first;
    };
    if (!graph.any_of(formulas, is_it)) continue;
    // Where the formula switches on an attribute and the distance together, that is a length.
    const bool extent = graph.any_of(formulas, [&](const Node& node) {
      return node.kind == Kind::operation && has_trait(node.name, kJumps | kHidesNaN) &&
             graph.any_of(node.operands, is_it) && graph.any_of(node.operands, is_separation);
    });
    declared.push_back({attribute.first, attribute.second, extent});
  }
  return declared;
}

Reads reads_of(const Graph& graph, const std::vector<Id>& formulas) {
  Reads reads = Reads::distance;
  for (const Id id : graph.needed_by(formulas)) {
    if (graph[id].kind != Kind::coordinate) continue;
    reads = std::min(reads, graph[id].name == "d" ? Reads::difference : Reads::points);
  }
  return reads;
}

Declaration declare(const Graph& graph, Id entry, std::optional<Id> at_zero,
                    const ExpressionRequest& request) {
  const std::vector<Id> formulas = {entry, at_zero.value_or(entry)};
  Declaration declared;
  declared.parameters = parameters_used(graph, formulas, request.parameters);
  declared.target_attributes =
      attributes_used(graph, formulas, Kind::target_attribute, request.target_attributes);
  declared.source_attributes =
      attributes_used(graph, formulas, Kind::source_attribute, request.source_attributes);
  declared.reads = reads_of(graph, formulas);
  declared.complex_entries = graph[entry].type == Type::complex;
  declared.complex_result = declared.complex_entries || graph[formulas[1]].type == Type::complex;
  declared.symmetric = declared.target_attributes == declared.source_attributes &&
                       is_symmetric(graph, entry, false) &&
                       (!at_zero || is_symmetric(graph, *at_zero, true));
  return declared;
}

// x / y, where x is zero whenever y is.
Id quotient(Graph& graph, Id x, Id y) {
  if (graph.as_number(y) == 1) return x;
  const Id size = graph.apply("hypot", {graph.apply("real", {y}), graph.apply("imag", {y})});
  const Id zero = graph.number(0);
  return graph.apply("?:", {graph.apply("==", {size, zero}), zero, graph.apply("/", {x, y})});
}

// The series' coefficients become parameters, whose names no expression can spell.
void add_series_limit(Graph& graph, const ExpressionRequest& request, Id safe_body,
                      KernelFormulas& literal, KernelFormulas& fast, TranslatedExpression& result) {
  const Type type = graph[literal.entry].type;
  const auto derive = [&](const std::string& name, std::complex<double> number) {
    const Node node{.kind = Kind::parameter, .name = name, .type = type};
    result.derived[name] = {{number}, type == Type::complex};
    result.declaration.parameters.push_back({name, takes_of(node), std::nullopt});
    return graph.insert(node);
  };
  const Limit limit = limit_at_zero(graph, literal.entry, request.parameters);
  const Id value = derive("limit at zero", limit.value);
  const Id r2_coefficient = derive("limit's r2 coefficient", limit.r2_coefficient);
  for (KernelFormulas* kernel : {&literal, &fast}) {
    const Id slope =
        quotient(graph, quotient(graph, r2_coefficient, kernel->factor), kernel->r2_factor);
    kernel->limit = graph.apply(
        "+", {quotient(graph, value, kernel->factor), graph.apply("*", {slope, graph.r2()})});
  }
  // A formula that has no series, such as exp(-exp(1/r)) + r, may still have a value.
  if (safe_body == fast.entry) return;
  const Id found = graph.apply("real", {value});
  fast.limit = graph.apply("?:", {graph.apply("==", {found, found}), *fast.limit, safe_body});
}

// The safe body has derivatives where the literal formula may not, as with p[0] * exp(-r^2). Both
// texts fall back on it, so that they agree.
void add_safe_limit(Graph& graph, const Rearranged& rearranged, KernelFormulas& literal,
                    KernelFormulas& fast) {
  if (rearranged.safe_body != rearranged.body) fast.limit = rearranged.safe_body;
  const Id unscaled = graph.rewrite(rearranged.safe_body, [&](Id id) {
    return id == graph.r2() ? graph.apply("*", {rearranged.r2_factor, id}) : id;
  });
  literal.limit = graph.apply("*", {rearranged.factor, unscaled});
}

TranslatedExpression translate(const ExpressionRequest& request) {
  Graph graph;
  const Id entry = parse_entry(graph, request);
  std::optional<Id> at_zero;
  if (!request.at_zero.empty()) at_zero = parse_at_zero(graph, request);
  TranslatedExpression result;
  Declaration& declared = result.declaration;
  declared = declare(graph, entry, at_zero, request);

  const Rearranged rearranged = rearrange(graph, entry);
  KernelFormulas literal{entry, graph.number(1), graph.number(1), at_zero, std::nullopt};
  KernelFormulas fast{rearranged.body, rearranged.factor, rearranged.r2_factor, at_zero,
                      std::nullopt};
  const bool is_radial = declared.reads == Reads::distance && declared.target_attributes.empty() &&
                         declared.source_attributes.empty();
  if (!at_zero && is_radial)
    add_series_limit(graph, request, rearranged.safe_body, literal, fast, result);
  if (!at_zero && !is_radial) add_safe_limit(graph, rearranged, literal, fast);
  result.source = write_kernel(graph, fast, declared);
  result.literal_source = write_kernel(graph, literal, declared);
  return result;
}

}  // namespace
}  // namespace expression

TranslatedExpression translate_expression(const ExpressionRequest& request) {
  return expression::translate(request);
}

}  // namespace pairmat
