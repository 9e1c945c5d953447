#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "pairmat/kernel.hpp"

namespace matern52 {
#include "kernels/builtin/matern52.hpp"
}

namespace {

using Real = Number<double>;
using Once = Dual<Real>;
using Twice = Dual<Once>;

// Central differences of the sixth order leave about 1e-12 at this step.
template <class Function>
double slope_of(const Function& f, double x) {
  constexpr double h = 1e-3;
  const auto across = [&](int k) { return f(x + k * h) - f(x - k * h); };
  return (45 * across(1) - 9 * across(2) + across(3)) / (60 * h);
}

template <class Function>
void check(const std::string& name, const Function& f, double x) {
  const auto value = [&](double at) { return raw_value(f(Real(at))); };
  const auto slope = [&](double at) { return f(Once{at, 1}).slope.raw; };
  const Twice twice = f(Twice{{x, 1}, 1});
  EXPECT_DOUBLE_EQ(raw_value(twice), value(x)) << name;
  EXPECT_NEAR(slope(x), slope_of(value, x), 1e-9 * (1 + std::abs(slope(x)))) << name << " at " << x;
  EXPECT_NEAR(twice.slope.slope.raw, slope_of(slope, x),
              1e-9 * (1 + std::abs(twice.slope.slope.raw)))
      << name << " at " << x;
}

#define CHECK_AT(at, formula) check(#formula, [](const auto& x) { return formula; }, at);

TEST(Dual, EveryFunctionOfOneArgument){
#define CHECK_UNARY(name) CHECK_AT(std::string(#name) == "acosh" ? 1.7 : 0.37, name(x))
    PAIRMAT_UNARY_FUNCTIONS(CHECK_UNARY) CHECK_UNARY(rsqrt) CHECK_AT(-0.4, fabs(x) * cbrt(x))
        CHECK_AT(-1.4, tgamma(x) + lgamma(x))}

TEST(Dual, EveryFunctionOfTwoArguments){
#define CHECK_BINARY(name) CHECK_AT(0.7, name(x* x + 2, x) + name(x, 0.3) + name(2.6, x))
    PAIRMAT_BINARY_FUNCTIONS(CHECK_BINARY) CHECK_BINARY(fmin) CHECK_BINARY(fmax) CHECK_BINARY(fdim)
        CHECK_AT(0.7, copysign(x* x, -x) + fma(x, x, 1))}

TEST(Dual, Arithmetic){CHECK_AT(0.7, (x + x * x) / (2 - x) - 3 / x + (x - 1) / 4 * -x)
                           CHECK_AT(-0.7, pow(x, 3) + pow(x, -2) + pow(x, 3.0))
                               CHECK_AT(0.0, pow(x, 2.0) + pow(x, 1.0) + pow(x, 0.0))}

TEST(Dual, ComplexFunctions){
#define CHECK_COMPLEX(formula)                      \
  check(                                            \
      #formula,                                     \
      [](const auto& x) {                           \
        const auto z = Complex{x - 1, x * x};       \
        return real(formula) + 0.3 * imag(formula); \
      },                                            \
      0.7);
    CHECK_COMPLEX(exp(z) + log(z) + sqrt(z) + cis(x))
        CHECK_COMPLEX(sin(z) + 2 * cos(z) + 3 * sinh(z) + 4 * cosh(z))
            CHECK_COMPLEX(pow(z, z) + pow(z, 3) + pow(x, z) + abs(z) * arg(z) / conj(z))}

TEST(Dual, AKernelTakesDualNumbers) {
  const matern52::Kernel<Real> kernel(1);
  const double s = 0.8;
  Pair<Once, 3> pair{};
  pair.r2 = {kernel.r2_factor * s * s / 5, kernel.r2_factor * 2 * s / 5};
  EXPECT_NEAR(kernel(pair).slope.raw, -s * (1 + s) / 3 * std::exp(-s), 1e-15);
}

}  // namespace
