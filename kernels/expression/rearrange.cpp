#include "kernels/expression/rearrange.hpp"

#include <cmath>

#include "kernels/expression/fold.hpp"
#include "kernels/expression/functions.hpp"

namespace pairmat::expression {
namespace {

// Beyond this, products lose more to rounding than pow does.
constexpr double kLargestExpandedPower = 32;

// A part that is absent is zero whatever the parameters are.
using Part = std::optional<Id>;
struct Parts {
  Part real;
  Part imag;
};

Parts parts_of(Graph& graph, Id id, const std::map<Id, Parts>& known) {
  const Node node = graph[id];
  if (node.type != Type::complex) return {id, {}};
  if (node.kind == Kind::imaginary_unit) return {{}, graph.number(1)};
  const auto combine = [&](std::string_view operation, Part x, Part y) -> Part {
    if (x && y) return graph.apply(operation, {*x, *y});
    if (operation == "-" && y) return graph.apply("negate", {*y});
    if (operation == "+" || operation == "-") return x ? x : y;
    return {};
  };
  if (node.kind == Kind::operation) {
    const auto [a, b] = known.at(node.operands.front());
    const auto [c, d] = known.at(node.operands.back());
    if (node.is("negate")) return {combine("-", {}, a), combine("-", {}, b)};
    if (node.is("+") || node.is("-")) return {combine(node.name, a, c), combine(node.name, b, d)};
    if (node.is("/") && !d) return {combine("/", a, c), combine("/", b, c)};
    if (node.is("*")) {
      return {combine("-", combine("*", a, c), combine("*", b, d)),
              combine("+", combine("*", a, d), combine("*", b, c))};
    }
  }
  return {graph.apply("real", {id}), graph.apply("imag", {id})};
}

// exp(a + ib) = exp(a) · cis(b), and often a is absent.
Id split_exponentials(Graph& graph, Id formula) {
  std::map<Id, Parts> parts;
  return graph.rewrite(formula, [&](Id id) {
    const Node node = graph[id];
    if (node.is("exp") && node.type == Type::complex && !node.uniform) {
      const auto [real, imag] = parts.at(node.operands[0]);
      const Id size = real ? graph.apply("exp", {*real}) : graph.number(1);
      id = graph.apply("*", {size, graph.apply("cis", {imag.value_or(graph.number(0))})});
      parts[id] = {graph.apply("real", {id}), graph.apply("imag", {id})};
    } else {
      parts[id] = parts_of(graph, id, parts);
    }
    return id;
  });
}

Id whole_power(Graph& graph, Id base, int exponent) {
  Id result = graph.number(1);
  for (; exponent > 0; exponent /= 2, base = graph.apply("*", {base, base})) {
    if (exponent % 2 == 1) result = graph.apply("*", {result, base});
  }
  return result;
}

// Whole and half powers become products of one root or reciprocal.
Id expand_power(Graph& graph, Id id) {
  const Node node = graph[id];
  if (!node.is("pow") || node.uniform) return id;
  const double exponent = graph.as_number(node.operands[1]).value_or(0);
  if (exponent == 0 || std::fabs(exponent) > kLargestExpandedPower) return id;
  const Id base = node.operands[0];
  const auto whole = static_cast<int>(std::fabs(exponent));
  const double fraction = std::fabs(exponent) - whole;
  if (fraction == 0) {
    return whole_power(graph, exponent > 0 ? base : graph.apply("/", {graph.number(1), base}),
                       whole);
  }
  if (fraction != 0.5 || node.type == Type::complex) return id;
  if (exponent < 0) return whole_power(graph, graph.apply("rsqrt", {base}), 2 * whole + 1);
  return graph.apply("*", {whole_power(graph, base, whole), graph.apply("sqrt", {base})});
}

// One reciprocal root gives 1/r and 1/r², and r too, except at zero.
Id share_reciprocal_root(Graph& graph, Id body, bool may_be_nan_at_zero) {
  const std::vector<Id> needed = graph.needed_by({body});
  const auto has = [&](Id id) { return std::ranges::binary_search(needed, id); };
  const Id r = graph.apply("sqrt", {graph.r2()});
  const Id inverse = graph.apply("rsqrt", {graph.r2()});
  const Id inverse_square = graph.apply("/", {graph.number(1), graph.r2()});
  const bool replaces_r = may_be_nan_at_zero && has(r);
  if (!has(inverse) && !(replaces_r && has(inverse_square))) return body;
  return graph.rewrite(body, [&](Id id) {
    if (id == r && replaces_r) return graph.apply("*", {graph.r2(), inverse});
    return id == inverse_square ? graph.apply("*", {inverse, inverse}) : id;
  });
}

// The node c · r2, if the body reads the pair's geometry through nothing else.
std::optional<Id> sole_multiple_of_r2(Graph& graph, Id body) {
  std::vector<Id> readers;
  for (const Id id : graph.needed_by({body})) {
    const Node node = graph[id];
    if (node.kind == Kind::coordinate || std::ranges::count(node.operands, graph.r2()) > 0) {
      readers.push_back(id);
    }
  }
  if (readers.size() != 1) return std::nullopt;
  const Node reader = graph[readers[0]];
  const bool is_multiple =
      reader.is("*") && reader.type == Type::real && graph[reader.operands[0]].uniform;
  return is_multiple ? std::optional(readers[0]) : std::nullopt;
}

}  // namespace

Rearranged rearrange(Graph& graph, Id formula) {
  const Id one = graph.number(1);
  auto [factor, body] = fold_constants(graph, split_exponentials(graph, formula));
  // The entry keeps its type, so that the literal text has the same declaration.
  if (graph[body].type != graph[formula].type) {
    body = graph.apply("*", {factor, body});
    factor = one;
  }
  body = graph.rewrite(body, [&](Id id) { return expand_power(graph, id); });
  Id r2_factor = one;
  if (const auto multiple = sole_multiple_of_r2(graph, body)) {
    r2_factor = graph[*multiple].operands[0];
    body = graph.rewrite(body, [&](Id id) { return id == *multiple ? graph.r2() : id; });
  }
  const bool hides_nan = graph.any_of(
      {body}, [](const Node& node) { return has_trait(node.name, kJumps | kHidesNaN); });
  return {factor, r2_factor, share_reciprocal_root(graph, body, !hides_nan),
          share_reciprocal_root(graph, body, false)};
}

}  // namespace pairmat::expression
