#include "kernels/expression/rearrange.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/expression/parser.hpp"
#include "tests/kernels/requests.hpp"

namespace pairmat::test {
namespace {

using expression::Graph;
using expression::Id;
using expression::Kind;
using expression::Node;
using expression::Rearranged;
using Wide = std::complex<long double>;

// The operations that a pair costs, in alphabetical order.
std::string cost_of(const std::string& text) {
  Graph graph;
  const Id body = rearrange(graph, parse_entry(graph, request_for(text))).body;
  std::vector<std::string> names;
  for (const Id id : graph.needed_by({body})) {
    if (graph[id].kind == Kind::operation && !graph[id].uniform) names.push_back(graph[id].name);
  }
  std::ranges::sort(names);
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : " ") + name;
  return list;
}

TEST(Rearranging, FormulasCostWhatTheBuiltInsDo) {
  EXPECT_EQ(cost_of("1/(4*pi*r)"), "rsqrt");
  EXPECT_EQ(cost_of("B*exp(-r2/(2*A^2))"), "exp2");
  EXPECT_EQ(cost_of("exp(-0.5*(r/A)^2)"), "exp2");
  EXPECT_EQ(cost_of("exp(-r*r/A/A)"), "exp2");
  EXPECT_EQ(cost_of("exp(-A*r)/(4*pi*r)"), "* * * exp2 rsqrt");
  EXPECT_EQ(cost_of("exp(1i*A*r)/(4*pi*r)"), "* * * cis rsqrt");
  EXPECT_EQ(cost_of("exp(1i*Z*r)/r"), "* * * * * cis exp2 rsqrt");
  EXPECT_EQ(cost_of("(1+sqrt(3)*r/A)*exp(-sqrt(3)*r/A)"), "* * * + exp2 sqrt");
  EXPECT_EQ(cost_of("B/sqrt(r2+A^2)"), "+ rsqrt");
  EXPECT_EQ(cost_of("pow(r2+A^2, -3/2)"), "* * + rsqrt");
  EXPECT_EQ(cost_of("r^2*log(r)"), "* log2");
  EXPECT_EQ(cost_of("1/r + 1/r2 + 1/r^3"), "* * + + rsqrt");
}

bool is_finite(Wide z) { return std::isfinite(std::abs(z)); }

// Real nodes use real functions, so that they are NaN where the kernel's would be.
template <class T>
Wide apply(const std::string& name, T x, T y) {
  if (name == "+") return x + y;
  if (name == "-") return x - y;
  if (name == "*") return x * y;
  if (name == "/") return x / y;
  if (name == "negate") return -x;
  if (name == "pow") return std::pow(x, y);
  if (name == "sqrt") return std::sqrt(x);
  if (name == "exp") return std::exp(x);
  if (name == "log") return std::log(x);
  if (name == "sin") return std::sin(x);
  if (name == "real") return std::real(x);
  if (name == "imag") return std::imag(x);
  const long double u = std::real(x);
  if (name == "rsqrt") return 1 / std::sqrt(u);
  if (name == "exp2") return std::exp2(u);
  if (name == "log2") return std::log2(u);
  if (name == "cis") return {std::cos(u), std::sin(u)};
  if (name == "fmin") return std::fmin(u, std::real(y));
  EXPECT_EQ(name, "<");
  return u < std::real(y) ? 1 : 0;
}

struct Evaluator {
  const Graph& graph;
  std::map<std::string, Wide> variables;
  // Jitters each result, to show how much of a difference rounding can explain.
  long double jitter = 0;

  // C gives such powers a value at -0 and minus infinity, though they have none on the way there.
  bool met_fractional_power_of_negative = false;

  Wide operator()(Id root, Wide r2) {
    std::map<Id, Wide> values;
    for (const Id id : graph.needed_by({root})) {
      const Node node = graph[id];
      std::vector<Wide> x;
      bool real = true;
      for (const Id operand : node.operands) {
        x.push_back(values.at(operand));
        real = real && graph[operand].type != expression::Type::complex;
      }
      met_fractional_power_of_negative |=
          node.is("pow") && std::signbit(x[0].real()) && std::fmod(x[1].real(), 1) != 0;
      if (node.is("?:")) {
        values[id] = x[0] != 0.0L ? x[1] : x[2];
      } else if (node.kind == Kind::operation) {
        values[id] = real ? apply(node.name, x[0].real(), x.back().real())
                          : apply(node.name, x[0], x.back());
        values[id] *= 1 + jitter * std::sin(id * 1.0L * id);
      } else {
        values[id] = leaf(node, r2);
      }
    }
    return values.at(root);
  }

  Wide leaf(const Node& node, Wide r2) const {
    if (node.kind == Kind::number) return node.value;
    if (node.kind == Kind::imaginary_unit) return {0, 1};
    return node.kind == Kind::r2 ? r2 : variables.at(node.name);
  }
};

std::string random_formula(std::mt19937& random, int depth, bool complex) {
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  if (depth == 0) {
    return complex && random() % 3 == 0 ? pick({"1i", "Z"})
                                        : pick({"r", "r", "r", "r2", "A", "B", "2", "0.3", "d[0]"});
  }
  // X may be complex, and Y is real.
  const std::string form =
      pick({"X+X",     "X-X",    "X*X",    "X*X",    "X/X",       "X/X",    "-X",
            "X^2",     "X^3",    "X^-1",   "X^-2",   "Y^0.5",     "Y^-1.5", "Y^A",
            "sqrt(Y)", "exp(X)", "log(Y)", "sin(X)", "fmin(Y,Y)", "Y<Y?X:X"});
  std::string text = "(";
  for (const char c : form) {
    const int below = static_cast<int>(random() % depth);
    text += c == 'X' || c == 'Y' ? random_formula(random, below, complex && c == 'X')
                                 : std::string(1, c);
  }
  return text + ")";
}

TEST(Rearranging, RandomFormulasKeepTheirValues) {
  std::mt19937 random(7);
  int compared = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const std::string text = random_formula(random, 2 + trial % 5, trial % 3 == 0);
    Graph graph;
    const Id literal = parse_entry(graph, request_for(text));
    const Rearranged fast = rearrange(graph, literal);
    for (const long double r2 : {0.0L, 0.37L, 5.3L}) {
      const long double a = std::array{0.0L, 0.7L, -1.9L, 2.0L}[random() % 4];
      Evaluator at{graph,
                   {{"A", a}, {"B", -1.3L}, {"Z", {0.4L, -0.6L}}, {"d", -0.6L * std::sqrt(r2)}}};
      const Wide expected = at(literal, r2);
      const Wide scaled_r2 = at(fast.r2_factor, 0).real() * r2;
      Wide found = at(fast.factor, 0) * at(fast.body, scaled_r2);
      if (r2 == 0 && !is_finite(found)) found = at(fast.factor, 0) * at(fast.safe_body, scaled_r2);
      at.jitter = 1e-13;
      const long double tolerance =
          std::abs(at(literal, r2) - expected) + 1e-13 * std::abs(expected);
      if (!is_finite(tolerance) || (r2 == 0 && at.met_fractional_power_of_negative)) continue;
      ++compared;
      EXPECT_LE(std::abs(found - expected), tolerance + 1e-15)
          << text << " at r2 = " << r2 << ", A = " << a;
    }
  }
  EXPECT_GT(compared, 6000);
}

}  // namespace
}  // namespace pairmat::test
