#include <numbers>

#include "tests/kernels/support.hpp"

namespace pairmat::test {
namespace {

constexpr Point kTarget = {0.5, 0.25, -0.375};
constexpr Point kSource = {-0.25, 0.625, 0.125};
constexpr Point kTargetNormal = {0.6, 0, 0.8};
constexpr Point kSourceNormal = {0.36, 0.48, -0.8};

using Function = std::function<Number(const Point& p, const Point& q)>;

// f's derivative as p and q move along these directions, by central differences of the eighth
// order.
Function along(const Function& f, const Point& dp, const Point& dq) {
  return [=](const Point& p, const Point& q) {
    constexpr double h = 0.01;
    const auto across = [&](double k) {
      return f(p + k * h * dp, q + k * h * dq) - f(p - k * h * dp, q - k * h * dq);
    };
    return (672.0 * across(1) - 168.0 * across(2) + 32.0 * across(3) - 3.0 * across(4)) / (840 * h);
  };
}

class Derivative : public OnBackend {
 protected:
  static Dense entry(const std::string& kernel, const NamedArrays& parameters,
                     pairmat_derivative at_target, pairmat_derivative at_source,
                     const Point& target = kTarget) {
    Options options = between(kernel, parameters, {target}, {kSource});
    options.target_derivative = at_target;
    options.source_derivative = at_source;
    if (at_target == PAIRMAT_NORMAL_DERIVATIVE)
      options.targets.attributes = {{"normal", rows_of({kTargetNormal})}};
    if (at_source == PAIRMAT_NORMAL_DERIVATIVE)
      options.sources.attributes = {{"normal", rows_of({kSourceNormal})}};
    return matrix_of(make(options));
  }

  // The value and gradient, of f itself or of its derivative along the source's normal.
  static testing::AssertionResult matches(const std::string& kernel, const NamedArrays& parameters,
                                          pairmat_derivative at_source, Function f) {
    if (at_source == PAIRMAT_NORMAL_DERIVATIVE) f = along(f, {}, kSourceNormal);
    const Dense expected(4, 1, [&](Index i, Index /*j*/) {
      Point axis{};
      if (i > 0) axis[i - 1] = 1;
      return (i == 0 ? f : along(f, axis, {}))(kTarget, kSource);
    });
    return within(1e-10, entry(kernel, parameters, PAIRMAT_VALUE_AND_GRADIENT, at_source),
                  expected);
  }
};
INSTANTIATE_TEST_SUITE_P(, Derivative, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST_P(Derivative, LaplaceHasItsClosedForms) {
  const Point d = kTarget - kSource;
  const double r = length(d);
  const double scale = 1 / (4 * std::numbers::pi * r * r * r);
  const double pn = dot(d, kTargetNormal);
  const double qn = dot(d, kSourceNormal);
  const auto normal = PAIRMAT_NORMAL_DERIVATIVE;
  EXPECT_TRUE(near(entry("laplace", {}, PAIRMAT_GRADIENT, PAIRMAT_VALUE),
                   -scale * Dense::column({d[0], d[1], d[2]})));
  EXPECT_TRUE(near(entry("laplace", {}, normal, PAIRMAT_VALUE), Dense::column({-scale * pn})));
  EXPECT_TRUE(near(entry("laplace", {}, PAIRMAT_VALUE, normal), Dense::column({scale * qn})));
  EXPECT_TRUE(
      near(entry("laplace", {}, normal, normal),
           Dense::column({scale * (dot(kTargetNormal, kSourceNormal) - 3 * pn * qn / (r * r))})));
}

TEST_P(Derivative, SpecialFunctionsDifferentiate) {
  for (const double k : {1.0, 6.0}) {
    EXPECT_TRUE(matches("helmholtz2d", {{"k", k}}, PAIRMAT_NORMAL_DERIVATIVE,
                        [&](const Point& p, const Point& q) {
                          const double x = k * length(p - q);
                          return Number(-std::cyl_neumannl(0, x), std::cyl_bessel_jl(0, x)) / 4.0;
                        }));
  }
  for (const double nu : {0.4, 1.2, 3.7, 40.0}) {
    const NamedArrays parameters = {{"nu", nu}, {"lengthscale", Array(std::vector{1.0, 0.5, 2.0})}};
    EXPECT_TRUE(matches(
        "matern", parameters, PAIRMAT_NORMAL_DERIVATIVE,
        [&](const Point& p, const Point& q) {
          const Point d = p - q;
          const long double s = std::sqrt(2 * nu) * length({d[0], 2 * d[1], d[2] / 2});
          return Number(2 * std::pow(s / 2, nu) * std::cyl_bessel_kl(nu, s) / std::tgammal(nu));
        }))
        << nu;
  }
}

TEST_P(Derivative, ExpressionsDifferentiate) {
  const auto wave = [](const Point& p, const Point& q) {
    return exp(Number(-0.5, 2) * length(p - q)) / length(p - q);
  };
  EXPECT_TRUE(matches("exp(1i*k*r)/r", {{"k", Number(2, 0.5)}}, PAIRMAT_VALUE, wave));
  EXPECT_TRUE(matches("p[0]*sin(q[1]+d[2])*exp(-a*r)/r", {{"a", 0.7}}, PAIRMAT_NORMAL_DERIVATIVE,
                      [](const Point& p, const Point& q) {
                        const double r = length(p - q);
                        return p[0] * std::sin(q[1] + p[2] - q[2]) * std::exp(-0.7 * r) / r;
                      }));
}

TEST_P(Derivative, AFileThatReadsPositionsDifferentiates) {
  const TemporaryFolder folder;
  const std::string file = folder.write("image.hpp", R"(
#include "pairmat/kernel.hpp"
template <class Real>
struct Kernel {
  template <class T>
  T operator()(const Pair<T, 3>& pair) const {
    return rsqrt(pair.r2) - rsqrt(pair.r2 + 4 * (pair.p[2] + 1) * (pair.q[2] + 1));
  }
};)");
  const auto image = [](const Point& p, const Point& q) {
    return 1 / length(p - q) - 1 / length(p - Point{q[0], q[1], -2 - q[2]});
  };
  EXPECT_TRUE(matches(file, {}, PAIRMAT_VALUE, image));
  EXPECT_TRUE(matches(file, {}, PAIRMAT_NORMAL_DERIVATIVE, image));
}

TEST_P(Derivative, SmoothKernelsKeepTheirCurvatureAtZero) {
  struct Case {
    std::string kernel;
    NamedArrays parameters;
    double r2_coefficient;
  };
  const std::vector<Case> cases = {
      {"matern32", {{"lengthscale", 0.5}}, -6},
      {"matern52", {{"lengthscale", 0.5}, {"variance", 3.0}}, -10},
      {"matern", {{"lengthscale", Array(std::vector(3, 0.5))}, {"nu", 2.0}}, -4},
      {"wendland", {{"lengthscale", 0.5}}, -40},
      {"b*sin(a*r)/r", {{"a", 2.0}, {"b", 3.0}}, -4},
      {"b*cos(sqrt(a*r2))", {{"a", 2.0}, {"b", 3.0}}, -3},
      {"q[0]*exp(-r^2)", {}, -kSource[0]}};
  for (const auto& [kernel, parameters, coefficient] : cases) {
    const Dense found =
        entry(kernel, parameters, PAIRMAT_VALUE_AND_GRADIENT, PAIRMAT_NORMAL_DERIVATIVE, kSource);
    const Point gradient = -2 * coefficient * kSourceNormal;
    const double value = kernel.starts_with("q[0]") ? kSourceNormal[0] : 0;
    EXPECT_TRUE(near(found, Dense::column({value, gradient[0], gradient[1], gradient[2]})))
        << kernel;
  }
}

}  // namespace
}  // namespace pairmat::test
