#include "kernels/expression/limit.hpp"

#include <algorithm>

#include "kernels/expression/series_functions.hpp"

namespace pairmat::expression {
namespace {

// Cancellation uses up terms, so a formula is tried with more until its limit shows.
constexpr int kFewestTerms = 4;
constexpr int kMostTerms = 32;

Series expand_node(const Node& node, const std::vector<Series>& operands,
                   const Parameters& parameters, int room) {
  switch (node.kind) {
    case Kind::number:
      return node.value;
    case Kind::imaginary_unit:
      return Coefficient(0, 1);
    case Kind::parameter:
      return Coefficient(parameters.at(node.name).numbers[std::max(node.index, 0)]);
    case Kind::r2:
      return Series::distance(room) * Series::distance(room);
    case Kind::table:
      return interpolate(parameters.at(node.name).numbers, operands[0]);
    default:
      return apply_to_series(node.name, operands);
  }
}

Series expand(const Graph& graph, Id formula, const Parameters& parameters, int room) {
  std::vector<Series> series(formula + 1, Series::unknown());
  for (const Id id : graph.needed_by({formula})) {
    const Node node = graph[id];
    std::vector<Series> operands;
    operands.reserve(node.operands.size());
    for (const Id operand : node.operands) operands.push_back(series[operand]);
    const Series result = expand_node(node, operands, parameters, room);
    // Such as the root of a negative number.
    const bool leaves_the_reals =
        node.type != Type::complex && std::ranges::any_of(result.terms, [](const Term& term) {
          return std::abs(term.coefficient.imag()) > 0;
        });
    if (!leaves_the_reals) series[id] = result;
  }
  return series[formula];
}

}  // namespace

Limit limit_at_zero(const Graph& graph, Id formula, const Parameters& parameters) {
  Limit found{std::numeric_limits<double>::quiet_NaN(), 0};
  for (int room = kFewestTerms; room <= kMostTerms; room *= 2) {
    Series series = expand(graph, formula, parameters, room);
    if (const auto value = series.limit()) {
      found.value = *value;
      series = (series - *value) * power(Series::distance(room), -2);
      found.r2_coefficient = series.limit().value_or(0);
    }
    const bool is_settled = series.limit() || !series.terms.empty();
    if (is_settled) break;
  }
  return found;
}

}  // namespace pairmat::expression
