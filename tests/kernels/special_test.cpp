#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <vector>

#include "pairmat/kernel.hpp"

namespace {

template <class F>
class Special : public testing::Test {
 protected:
  using Real = Number<F>;
  static constexpr double bound = is_single<Real> ? 4e-6 : 1e-14;

  // Through both of each function's ranges, as the precision holds them.
  static std::vector<long double> arguments() {
    std::vector<long double> all = {F(1e-6), 2, 4, 8};
    for (int k = 0; k < 150; ++k) all.push_back(F(0.01 * std::pow(1.052, k)));
    return all;
  }

  static double error(const Complex<Real>& found, std::complex<long double> expected) {
    return std::abs(std::complex<long double>(found.re.raw, found.im.raw) / expected - 1.0L);
  }
};
using Precisions = testing::Types<double, float>;
TYPED_TEST_SUITE(Special, Precisions);

TYPED_TEST(Special, BesselKOfAnyOrder) {
  using Real = Number<TypeParam>;
  for (const double order : {0.0, 0.25, 0.5, 0.999, 1.0, 1.49, 2.5, 3.75}) {
    const BesselK<Real> bessel(order);
    for (const long double x : this->arguments()) {
      EXPECT_LE(this->error(bessel(Real(double(x))), std::cyl_bessel_kl(order, x)), this->bound)
          << "order " << order << " at " << x;
    }
  }
}

TYPED_TEST(Special, HankelOnTheAxes) {
  using Real = Number<TypeParam>;
  const Hankel<Real> outgoing(1);
  const Hankel<Real> incoming(-1);
  const Hankel<Real> decaying({0, 1});
  for (const long double x : this->arguments()) {
    const Real r = double(x);
    const std::complex<long double> h(std::cyl_bessel_jl(0, x), std::cyl_neumannl(0, x));
    EXPECT_LE(this->error(outgoing(r), h), this->bound) << x;
    EXPECT_LE(this->error(outgoing.of_r2(r * r, true), h), this->bound) << x;
    EXPECT_LE(this->error(incoming(r), -conj(h)), this->bound) << x;
    EXPECT_LE(this->error(decaying(r), {0, -2 / pi * std::cyl_bessel_kl(0, x)}), this->bound) << x;
  }
}

TYPED_TEST(Special, HankelOffTheAxes) {
  struct Case {
    Complex<double> k;
    double r;
    std::complex<double> value;  // mpmath's hankel1(0, k * r)
  };
  const std::vector<Case> cases = {
      {{2.0, 1.0}, 0.25, {0.6060013460060023, -0.43583551611943194}},
      {{2.0, 1.0}, 6, {-1.1208137086301891e-05, -0.0005374915269221703}},
      {{3.0, -0.5}, 0.25, {0.9962706474680592, -0.08380979862988266}},
      {{3.0, -0.5}, 6, {0.04359155011424015, -3.7548559415722127}},
      {{0.5, -2.0}, 0.25, {1.989954206118128, -0.5036922741854946}},
      {{0.5, -2.0}, 6, {-35982.32305257828, 9832.719906044083}},
  };
  for (const auto& [k, r, value] : cases) {
    using Real = Number<TypeParam>;
    EXPECT_LE(this->error(Hankel<Real>(k)(Real(r)), value), this->bound) << k.re << " " << r;
  }
}

TEST(GaussLegendre, EachRuleIsExactToItsDegree) {
  for (int n = 1; n <= kMostGaussPoints; ++n) {
    for (int degree = 0; degree < 2 * n; ++degree) {
      double sum = 0;
      for (int k = 0; k < n; ++k) {
        const auto [node, weight] = gauss_legendre<Number<double>>(n, k);
        sum += weight.raw * std::pow(node.raw, degree);
      }
      EXPECT_NEAR(sum, 1.0 / (degree + 1), 3e-16) << n << " points";
    }
  }
}

}  // namespace
