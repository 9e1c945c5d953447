// Evaluates the formula both ways round in the integers modulo a prime, with a pseudo-random value
// for each variable and a hash for each function. Formulas of degree n that differ agree with a
// probability of about n / 2^61.
#include "kernels/expression/symmetry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/expression/functions.hpp"

namespace pairmat::expression {
namespace {

using Residue = std::uint64_t;
constexpr Residue kPrime = (Residue{1} << 61U) - 1;

Residue plus(Residue x, Residue y) { return (x + y) % kPrime; }
Residue minus(Residue x, Residue y) { return plus(x, kPrime - y); }
Residue times(Residue x, Residue y) { return static_cast<Residue>(__uint128_t{x} * y % kPrime); }

Residue hash(const std::string& name, const std::vector<Residue>& operands) {
  return std::hash<std::string>()(fmt::format("{}({})", name, fmt::join(operands, ","))) % kPrime;
}

Residue odd_function(const std::string& name, Residue x) {
  return times(x, hash(name, {times(x, x)}));
}

Residue operation(const Graph& graph, const Node& node, std::vector<Residue> x) {
  if (node.is("+")) return plus(x[0], x[1]);
  if (node.is("-")) return minus(x[0], x[1]);
  if (node.is("negate")) return minus(0, x[0]);
  if (node.is("*")) return times(x[0], x[1]);
  // 1/x is not odd on a grid, where d[k] is +0 both ways round.
  if (node.is("/")) return times(x[0], hash("reciprocal", {x[1]}));
  if (node.is("pow")) {
    const double parity = std::fmod(graph.as_number(node.operands[1]).value_or(0.5), 2);
    if (parity == 0) return hash("even power", {times(x[0], x[0]), x[1]});
    if (parity == 1) return odd_function(fmt::format("odd power {}", x[1]), x[0]);
  }
  if (has_trait(node.name, kOdd)) return odd_function(node.name, x[0]);
  if (has_trait(node.name, kEven)) {
    for (Residue& operand : x) operand = times(operand, operand);
  }
  if (has_trait(node.name, kCommutes)) std::ranges::sort(x);
  return hash(node.name, x);
}

// `target` and `source` label the two points' variables.
struct Labels {
  std::string target;
  std::string source;
};

Residue evaluate(const Graph& graph, Id formula, const Labels& positions,
                 const Labels& attributes) {
  std::vector<Residue> values(formula + 1);
  const auto value_of = [&](Id id) {
    const Node node = graph[id];
    const auto variable = [&](const std::string& label) {
      return hash(fmt::format("{}[{}]", label, node.index), {});
    };
    std::vector<Residue> operands;
    operands.reserve(node.operands.size());
    for (const Id operand : node.operands) operands.push_back(values[operand]);
    switch (node.kind) {
      case Kind::coordinate:
        if (node.name == "d") return minus(variable(positions.target), variable(positions.source));
        return variable(node.name == "p" ? positions.target : positions.source);
      case Kind::target_attribute:
        return variable(attributes.target + "." + node.name);
      case Kind::source_attribute:
        return variable(attributes.source + "." + node.name);
      case Kind::operation:
        return operation(graph, node, operands);
      case Kind::table:
        return hash("table " + node.name, operands);
      default:
        return variable(std::to_string(id));
    }
  };
  for (const Id id : graph.needed_by({formula})) values[id] = value_of(id);
  return values[formula];
}

}  // namespace

bool is_symmetric(const Graph& graph, Id formula, bool coincident) {
  const Labels forward{"a", "b"};
  const Labels backward{"b", "a"};
  return evaluate(graph, formula, forward, forward) ==
         evaluate(graph, formula, coincident ? forward : backward, backward);
}

}  // namespace pairmat::expression
