// Expressions compiled and run. Each text costs a compile, so each tries many things.
#include "tests/kernels/support.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Expression, every_backend());

TEST_P(Expression, EveryRealFunctionCompilesAndAgreesWithC) {
  const double x = 0.375;
  const double y = 1.25;
#define UNARY(name) {#name "(r)", ::name(x)}
#define BINARY(name) {#name "(r, y)", ::name(x, y)}
  // clang-format off
  const std::vector<std::pair<std::string, double>> terms = {
      UNARY(sqrt), UNARY(cbrt), UNARY(exp), UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2),
      UNARY(log10), UNARY(log1p), UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos),
      UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(atanh), UNARY(erf),
      UNARY(erfc), UNARY(tgamma), UNARY(lgamma), UNARY(fabs), UNARY(floor), UNARY(ceil),
      UNARY(trunc), UNARY(round), UNARY(rint), UNARY(nearbyint), UNARY(logb), BINARY(pow),
      BINARY(atan2), BINARY(hypot), BINARY(fmod), BINARY(remainder), BINARY(nextafter),
      BINARY(copysign), BINARY(fmin), BINARY(fmax), BINARY(fdim), {"acosh(1+r)", std::acosh(1 + x)},
      {"fma(r, y, 2)", x * y + 2}, {"(r < y && !(r > 1) ? y : 7)", y}};
  // clang-format on
  // The source's position picks a term, and the target's is x more.
  std::string text = "0";
  std::vector<double> expected;
  for (const auto& [term, value] : terms) {
    text += " + (q[0] == " + std::to_string(expected.size()) + " ? " + term + " : 0)";
    expected.push_back(value);
  }
  std::vector<double> targets = counting(std::ssize(terms));
  for (double& target : targets) target += x;
  Options options =
      on_line("abs(d[0] - 0.375) < 0.1 ? " + text + " : 0", counting(std::ssize(terms)), targets);
  options.parameters = {{"y", y}};
  const Dense found = times(make(options), Dense(std::ssize(terms), 1, 1.0));
  for (Index k = 0; k < found.rows; ++k) {
    EXPECT_NEAR(found(k).real(), expected[k], bound() * std::abs(expected[k])) << terms[k].first;
  }
}

TEST_P(Expression, NamesOfCppMayBeParametersAndAttributes) {
  Options options = on_line("int*gamma + y0*r - factor*q.this[1] + p.a0*pair^d + w[2]", {0}, {2});
  options.parameters = {{"int", 2.0},
                        {"gamma", 3.0},
                        {"y0", 5.0},
                        {"factor", 7.0},
                        {"pair", 2.0},
                        {"d", 3.0},
                        {"w", Array(std::vector{1.0, 2.0, 100.0})}};
  options.sources.attributes = {{"this", Array(std::vector{9.0, 0.5}, 2)}};
  options.targets.attributes = {{"a0", 0.25}};
  EXPECT_TRUE(near(matrix_of(make(options)), Dense::column({6 + 10 - 3.5 + 2 + 100})));
}

TEST_P(Expression, ComplexArithmetic) {
  const Number z(0.5, -1.5);
  Options options =
      on_line("z*exp(z*r - 1i)/(z + r)^2 + sqrt(z*r)*conj(z) + abs(z+r)*sin(z*r) + r^z", {0}, {2});
  options.parameters = {{"z", z}};
  const Number expected = z * exp(2.0 * z - Number(0, 1)) / pow(z + 2.0, 2) +
                          sqrt(2.0 * z) * conj(z) + abs(z + 2.0) * sin(2.0 * z) + pow(2.0, z);
  EXPECT_TRUE(near(matrix_of(make(options)), Dense(1, 1, expected)));
}

TEST_P(Expression, ParametersMayBeZeroOrNegativeWithoutACompile) {
  Options options = on_line("a*exp(b*r2)", {0}, {0, 0.5});
  options.parameters = {{"a", 1.0}, {"b", 1.0}};
  Operator op = make(options);
  matrix_of(op);
  const std::string before = field(op.describe(), "/compilations");
  for (const double a : {-2.0, 0.0}) {
    for (const double b : {-3.0, 0.0, 3.0}) {
      op.set_parameters({{"a", a}, {"b", b}});
      EXPECT_TRUE(near(matrix_of(op), Dense::column({a, a * std::exp(b / 4)}))) << a << " " << b;
    }
  }
  EXPECT_EQ(field(op.describe(), "/compilations"), before);
}

TEST_P(Expression, TheLimitFollowsTheParameters) {
  Options options = on_line("b*sin(a*r)/r", {0}, {0});
  options.parameters = {{"a", 2.0}, {"b", 3.0}};
  Operator op = make(options);
  EXPECT_TRUE(near(matrix_of(op), Dense::column({6})));
  op.set_parameters({{"a", -5.0}});
  EXPECT_TRUE(near(matrix_of(op), Dense::column({-15})));
}

TEST_P(Expression, AFiniteValueAtZeroSurvivesRearranging) {
  const Operator op = make(on_line("q[0]*exp(-r) + exp(-1/r)", {3}, {3, 4}));
  EXPECT_TRUE(near(matrix_of(op), Dense::column({3, 4 * std::exp(-1.0)})));
  const Operator without_series = make(on_line("exp(-r) + exp(-exp(1/r))", {0}, {0}));
  EXPECT_TRUE(near(matrix_of(without_series), Dense::column({1})));
}

TEST_P(Expression, AtZeroSeesAttributesAndTheIndex) {
  Options options = on_line("1/r", {0, 0});
  options.at_zero = "same_index ? q.area : -1";
  options.sources.attributes = {{"area", Array(std::vector{2.0, 3.0})}};
  EXPECT_TRUE(near(times(make(options), Dense::column({1, 10})), Dense::column({-8, 29})));
}

TEST_P(Expression, ScalingByTheUserPreventsOverflow) {
  Options options =
      on_line("((s/r)^12 - (s/r)*(s/r)*(s/r)*(s/r)*(s/r))*(p.mass/M*q.mass/M)", {0}, {4e-10});
  options.parameters = {{"s", 2e-10}, {"M", 1e30}};
  options.sources.attributes = options.targets.attributes = {{"mass", 2e30}};
  EXPECT_TRUE(near(matrix_of(make(options)), Dense::column({4 * (0x1p-12 - 0x1p-5)})));
}

TEST_P(Expression, ATableIsExactForACubicAndNaNOutside) {
  const auto cubic = [](double r) { return r * (2 - r * (1 + r)); };
  std::vector<double> samples = counting(9);
  for (double& sample : samples) sample = cubic(sample / 2);
  Options options = on_line("g(r/4)/r", {0}, {0, 0.125, 1.75, 3.875, 4, 5});
  options.parameters = {{"g", samples}};
  const Dense found = matrix_of(make(options));
  const std::vector<double> expected = {2, cubic(0.125) / 0.125, cubic(1.75) / 1.75,
                                        cubic(3.875) / 3.875, cubic(4) / 4};
  for (Index k = 0; k < 5; ++k)
    EXPECT_NEAR(found(k).real(), expected[k], bound() * std::abs(expected[k]));
  EXPECT_TRUE(std::isnan(found(5).real()));
}

TEST_P(Expression, ALongFormulaAgreesWithItsLiteralText) {
  Options options;
  options.kernel =
      "c*(erfc(a*r)/r + (1 + r/a + r2/(3*a^2))*exp(-r/a) - (sin(a*r) - a*r*cos(a*r))/(r2 + 1)^1.5"
      " + r^a*log(r)/(1 + r^3) + 1/sqrt(r2 + a^2) + a/(r*sqrt(1 + r)))";
  options.parameters = {{"a", 0.7}, {"c", -2.0}};
  options.sources = Dense::random(300, 3, false).array();
  const Validation validation = make(options).validate();
  EXPECT_TRUE(validation.passed) << validation.error;
}

}  // namespace
}  // namespace pairmat::test
