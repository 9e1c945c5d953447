#include "kernels/expression/series_functions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace pairmat::expression {
namespace {

using Real = long double;
using X = const Series&;
constexpr Coefficient kI(0, 1);

Series sign(X x) { return x.sign() ? Series(x.sign().value_or(0)) : Series::unknown(); }
Series magnitude(X x) { return x.terms.empty() ? x : x * sign(x); }
Series root(X x) { return power(x, 0.5L); }
Series angle(X y, X x) { return log(x + y * kI).imag(); }

// The value for a negative, zero or positive x.
Series by_sign(X x, X negative, X zero, X positive) {
  const auto side = x.sign();
  if (!side) return Series::unknown();
  if (*side == 0) return zero;
  return *side < 0 ? negative : positive;
}

Series general_power(X x, X y) {
  const auto exponent = y.limit();
  return exponent && (y - *exponent).is_zero() ? power(x, *exponent) : exp(y * log(x));
}

// sin(x + quarter_turns · π/2)
Series sine(X x, int quarter_turns) {
  const auto c = x.limit();
  if (!c) return x.imag().limit() ? Series::at_most({}) : Series::unknown();
  std::vector<Coefficient> derivatives = {std::sin(*c), std::cos(*c), -std::sin(*c), -std::cos(*c)};
  std::rotate(derivatives.begin(), derivatives.begin() + quarter_turns, derivatives.end());
  return taylor(x, *c, cyclic_coefficients(derivatives, x.capacity));
}

Series hyperbolic_sine(X x) {
  return x.limit() ? sine(x * kI, 0) * -kI : (exp(x) - exp(x * -1)) / 2;
}

Series hyperbolic_cosine(X x) { return (exp(x) + exp(x * -1)) / 2; }

Series hyperbolic_tangent(X x) {
  if (x.limit()) return hyperbolic_sine(x) / hyperbolic_cosine(x);
  return sign(x) * (2 / (1 + exp(magnitude(x) * -2)) - 1);
}

// erf(x), or erfc(x). The derivatives follow from f'' = -2x f'.
Series error_function(X x, bool complement) {
  const auto limit = x.limit();
  if (!limit) {
    const Series tail = Series::at_most(exp(x * x * -1).size());
    return (complement ? 1 - sign(x) : sign(x)) + tail;
  }
  const Real c = limit->real();
  const Real slope = 2 * std::numbers::inv_sqrtpi_v<Real> * std::exp(-c * c);
  std::vector<Coefficient> a = {complement ? std::erfc(c) : std::erf(c),
                                complement ? -slope : slope};
  for (int k = 0; k + 2 <= x.capacity; ++k) {
    a.push_back(-2.0L * (c * (k + 1) * a[k + 1] + Real(k) * a[k]) / Real((k + 1) * (k + 2)));
  }
  return taylor(x, c, a);
}

// Γ(x) = Γ(x + n) / (x (x + 1) ... (x + n - 1)), with Stirling's series from 40 up, where its first
// dropped term is 3e-18.
Series gamma_function(X x) {
  const auto c = x.limit();
  if (!c || c->real() < -200) return Series::unknown();
  Series z = x;
  Series product = 1;
  for (int n = 0; c->real() + n < 40; ++n) {
    product = product * z;
    z = z + 1;
  }
  const Series u = 1 / (z * z);
  const Series tail = (1 / 12.0L - u * (1 / 360.0L - u * (1 / 1260.0L - u * (1 / 1680.0L)))) / z;
  return exp((z - 0.5L) * log(z) - z + tail) * std::sqrt(2 * std::numbers::pi_v<Real>) / product;
}

// A piecewise constant function, on the side from which x approaches its limit.
Series step(X x, Real (*function)(Real)) {
  const auto c = x.limit();
  const auto side = c ? (x - *c).sign() : std::nullopt;
  if (!c || !side) return Series::unknown();
  return function(c->real() + *side * kRounding * std::max(1.0L, std::abs(c->real())));
}

const std::map<std::string_view, Series (*)(X)>& unary_operations() {
  static const std::map<std::string_view, Series (*)(X)> operations = {
      {"negate", [](X x) { return x * -1; }},
      {"!", [](X x) { return 1 - x; }},
      {"real", [](X x) { return x.real(); }},
      {"imag", [](X x) { return x.imag(); }},
      {"conj", [](X x) { return x.real() - x.imag() * kI; }},
      {"fabs", magnitude},
      {"sqrt", root},
      {"cbrt", [](X x) { return sign(x) * power(magnitude(x), 1 / 3.0L); }},
      {"exp", exp},
      {"exp2", [](X x) { return exp(x * std::numbers::ln2_v<Real>); }},
      {"expm1",
       [](X x) { return x.limit() ? 2 * exp(x / 2) * hyperbolic_sine(x / 2) : exp(x) - 1; }},
      {"log", log},
      {"log2", [](X x) { return log(x) / std::numbers::ln2_v<Real>; }},
      {"log10", [](X x) { return log(x) / std::numbers::ln10_v<Real>; }},
      {"log1p", [](X x) { return log(1 + x); }},
      {"sin", [](X x) { return sine(x, 0); }},
      {"cos", [](X x) { return sine(x, 1); }},
      {"tan", [](X x) { return sine(x, 0) / sine(x, 1); }},
      {"asin", [](X x) { return angle(x, root(1 - x * x)); }},
      {"acos", [](X x) { return angle(root(1 - x * x), x); }},
      {"atan", [](X x) { return angle(x, 1); }},
      {"sinh", hyperbolic_sine},
      {"cosh", hyperbolic_cosine},
      {"tanh", hyperbolic_tangent},
      {"asinh", [](X x) { return sign(x) * log(magnitude(x) + root(x * x + 1)); }},
      {"acosh", [](X x) { return log(x + root(x * x - 1)); }},
      {"atanh", [](X x) { return log((1 + x) / (1 - x)) / 2; }},
      {"erf", [](X x) { return error_function(x, false); }},
      {"erfc", [](X x) { return error_function(x, true); }},
      {"tgamma", gamma_function},
      {"lgamma", [](X x) { return log(magnitude(gamma_function(x))); }},
      {"floor", [](X x) { return step(x, floorl); }},
      {"ceil", [](X x) { return step(x, ceill); }},
      {"trunc", [](X x) { return step(x, truncl); }},
      {"round", [](X x) { return step(x, roundl); }},
      {"rint", [](X x) { return step(x, rintl); }},
      {"logb", [](X x) { return x.limit() == 0.0L ? Series::unknown() : step(x, logbl); }}};
  return operations;
}

const std::map<std::string_view, Series (*)(X, X)>& binary_operations() {
  static const std::map<std::string_view, Series (*)(X, X)> operations = {
      {"+", [](X x, X y) { return x + y; }},
      {"-", [](X x, X y) { return x - y; }},
      {"*", [](X x, X y) { return x * y; }},
      {"/", [](X x, X y) { return x / y; }},
      {"<", [](X x, X y) { return by_sign(x - y, 1, 0, 0); }},
      {"<=", [](X x, X y) { return by_sign(x - y, 1, 1, 0); }},
      {"==", [](X x, X y) { return by_sign(x - y, 0, 1, 0); }},
      {"!=", [](X x, X y) { return by_sign(x - y, 1, 0, 1); }},
      {"&&", [](X x, X y) { return by_sign(x, y, 0, y); }},
      {"||", [](X x, X y) { return by_sign(x, 1, y, 1); }},
      {"pow", general_power},
      {"atan2", angle},
      {"hypot", [](X x, X y) { return root(x * x + y * y); }},
      {"fmin", [](X x, X y) { return by_sign(x - y, x, x, y); }},
      {"fmax", [](X x, X y) { return by_sign(x - y, y, x, x); }},
      {"fdim", [](X x, X y) { return by_sign(x - y, 0, 0, x - y); }},
      {"fmod", [](X x, X y) { return x - y * step(x / y, truncl); }},
      {"remainder", [](X x, X y) { return x - y * step(x / y, rintl); }},
      {"copysign", [](X x, X y) { return magnitude(x) * by_sign(y, -1, 1, 1); }},
      {"nextafter", [](X x, X /*towards*/) { return x; }}};
  return operations;
}

}  // namespace

Series apply_to_series(std::string_view operation, const std::vector<Series>& operands) {
  const auto& x = operands;
  if (x.size() == 1) return unary_operations().at(operation)(x[0]);
  if (x.size() == 2) return binary_operations().at(operation)(x[0], x[1]);
  return operation == "fma" ? x[0] * x[1] + x[2] : by_sign(x[0], x[1], x[2], x[1]);
}

Series interpolate(const std::vector<std::complex<double>>& samples, const Series& u) {
  const int count = static_cast<int>(samples.size());
  const Series position = u * (count - 1);
  const auto at = position.limit();
  if (!at || at->real() < -0.5L || at->real() > count - 0.5L) return Series::unknown();
  const int used = std::min(count, 4);
  const int first = std::clamp(static_cast<int>(at->real()) - 1, 0, count - used);
  Series sum = 0;
  for (int k = first; k < first + used; ++k) {
    Series lagrange = samples[k].real();
    for (int other = first; other < first + used; ++other) {
      if (other != k) lagrange = lagrange * (position - other) / (k - other);
    }
    sum = sum + lagrange;
  }
  return sum;
}

}  // namespace pairmat::expression
