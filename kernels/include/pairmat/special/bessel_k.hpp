// The modified Bessel function K of a real order.
#pragma once

#include "pairmat/kernel/dual.hpp"
#include "pairmat/special/polynomial.hpp"

namespace pairmat {

// Make it in a kernel's constructor. Γ(order) must be in range: orders up to 34 in single precision
// and 171 in double. It works on G(ν) = 2·(x/2)^ν·K_ν(x) as a function of y = x²/4, which starts
// from Γ(ν), and has G(ν + 1) = ν·G(ν) + y·G(ν − 1) and dG(ν)/dy = −G(ν − 1).
template <class Real>
class BesselK {
 public:
  explicit BesselK(double order) : steps_(static_cast<int>(round(fabs(order)))) {
    // At zero, sinh(μt)/μ and its like need their limits.
    const double mu = fabs(order) == steps_ ? 1e-20 : fabs(order) - steps_;
    mu_ = mu;
    // (1/Γ(1 − μ) − 1/Γ(1 + μ))/(2μ), from the odd Taylor coefficients of 1/Γ.
    const Vector<double, 11> taylor = {
        -0.5772156649015329,    0.04200263503409524,    0.04219773455554433,
        -0.0072189432466631,    0.00021524167411495098, 2.013485478078824e-05,
        -1.133027231981696e-06, -6.116095104481416e-09, 1.18127457048702e-09,
        -7.782263439905071e-12, -5.100370287454476e-13};
    const double above = tgamma(1 + mu);
    const double below = tgamma(1 - mu);
    cosh_weight_ = above * below * polynomial(taylor, mu * mu) / 2;
    sinh_weight_ = (above + below) / (2 * mu);
    half_gamma_above_ = above / 2;
    half_gamma_below_ = below / 2;
    reciprocals_ =
        make_vector<kSeriesTerms>([&](int k) { return Real(1 / (square(k + 1) - mu * mu)); });
    PAIRMAT_ROLLED
    for (int up = 0; up < 2; ++up) {
      far_[up] =
          fit_polynomial<Real, kFarTerms>([&](double t) { return scaled(mu + up, 4 / (t + 1)); });
    }
  }

  // K(x), for x > 0.
  template <class T>
  T operator()(const T& x) const {
    return times_power(square(x) / 4) * pow(x / 2, -(steps_ + mu_)) / 2;
  }

  // G(y). Its first two derivatives come from the lower orders, since differentiating the series
  // would cancel at small y.
  template <class T>
  T times_power(const T& y) const {
    const Real at = raw_value(y);
    Vector<Real, 2> pair = at < 1 ? near(at) : far(at);
    Real lower = (pair[1] - mu_ * pair[0]) / at;
    Real lowest = (pair[0] - (mu_ - 1) * lower) / at;
    Real next_order = mu_;
    PAIRMAT_ROLLED
    for (int step = 0; step < steps_; ++step) {
      next_order += 1;
      lowest = lower;
      lower = pair[0];
      pair = {pair[1], next_order * pair[1] + at * pair[0]};
    }
    static_assert(rung<T> <= 3, "BesselK has two derivatives");
    T result = pair[0];
    if constexpr (rung<T> == 2) result.slope = -lower * y.slope;
    if constexpr (rung<T> == 3) {
      result = {{pair[0], -lower * y.value.slope},
                decltype(y.value){-lower, lowest * y.value.slope} * y.slope};
    }
    return result;
  }

 private:
  // The series' terms fall as 1/k!². The fit's length was found by comparison with 40 digits.
  static constexpr int kSeriesTerms = is_single<Real> ? 7 : 12;
  static constexpr int kFarTerms = is_single<Real> ? 9 : 23;

  // √(2x)·eˣ·K_ν(x) for x ≥ 2: the trapezoidal rule on K's integral over exp(−x·cosh t), with
  // u = √(2x)·sinh(t/2). The nearest singularity is at u = 2i, so the error is exp(4 − 4π/step).
  static double scaled(double order, double x) {
    constexpr double step = 0.25;
    double sum = 0.5;
    PAIRMAT_ROLLED
    for (int k = 1; k < 27; ++k) {
      const double s = k * step / sqrt(2 * x);
      sum += exp(-square(k * step)) * cosh(2 * order * asinh(s)) / sqrt(1 + s * s);
    }
    return 2 * step * sum;
  }

  // G(μ) and G(μ + 1), by Temme's series.
  Vector<Real, 2> near(Real y) const {
    const Real sigma = -mu_ * log(y) / 2;
    const Real power = exp(-sigma);
    const Real inverse = 1 / power;
    Real f = cosh_weight_ * (power + inverse) + sinh_weight_ * sinh(sigma);
    Real p = half_gamma_above_ * inverse;
    Real q = half_gamma_below_ * power;
    Vector<Real, 2> sums = {f, p};
    PAIRMAT_UNROLL
    for (int k = 1; k <= kSeriesTerms; ++k) {
      const Real scale = y * reciprocals_[k - 1] * (1.0 / k);
      f = (k * f + p + q) * scale;
      p *= (k + mu_) * scale;
      q *= (k - mu_) * scale;
      sums = {sums[0] + f, sums[1] + p - k * f};
    }
    return 2 * power * sums;
  }

  Vector<Real, 2> far(Real y) const {
    const Real inverse = rsqrt(y);
    const Real half_x = y * inverse;
    const Real size = exp((mu_ / 2 - 0.25) * log(y) - 2 * half_x);
    const Real t = 2 * inverse - 1;
    return {size * polynomial(far_[0], t), size * half_x * polynomial(far_[1], t)};
  }

  int steps_;  // The order is steps_ + mu_, with |mu_| ≤ 1/2.
  Real mu_;
  Real cosh_weight_;
  Real sinh_weight_;
  Real half_gamma_above_;
  Real half_gamma_below_;
  Vector<Real, kSeriesTerms> reciprocals_;  // 1/(k² − μ²)
  Vector<Real, kFarTerms> far_[2];
};

}  // namespace pairmat
