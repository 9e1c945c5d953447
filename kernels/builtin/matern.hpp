// variance · 2·(s/2)^nu·K_nu(s)/Γ(nu), with s = √(2·nu)·r/lengthscale
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;
  static constexpr Parameter parameters[] = {{"nu", Takes::positive}, {"variance", Takes::real, 1}};
  // Above this order Γ leaves the range of single precision, and a sum of Gaussians takes over.
  static constexpr double highest_bessel_order = 30;
  static constexpr int gaussians = 40;
  double factor;
  double r2_factor;  // The kernel sees s²/4, or for a sum of Gaussians s²/(4·nu).
  bool uses_bessel;
  BesselK<Real> bessel;
  Real per_gamma;
  Real curvature;
  Vector<Real, gaussians> weights;
  Vector<Real, gaussians> rates;

  Kernel(double nu, double variance)
      : factor(variance),
        r2_factor(nu <= highest_bessel_order ? nu / 2 : 0.5),
        uses_bessel(nu <= highest_bessel_order),
        bessel(fmin(nu, highest_bessel_order)),
        per_gamma(uses_bessel ? 1 / tgamma(nu) : 0),
        curvature(nu > 1 ? 1 / (nu - 1) : 0) {
    mix_gaussians(fmax(nu, highest_bessel_order));
  }

  // The kernel is the mean of exp(−s²/(4t)) over a gamma-distributed t. The trapezoidal rule in
  // u = log(t/nu), at 0.6 standard deviations, has an error below 1e-16.
  void mix_gaussians(double nu) {
    double total = 0;
    PAIRMAT_ROLLED
    for (int k = 0; k < gaussians; ++k) {
      const double u = 0.6 * (2 * k - gaussians) / (2 * sqrt(nu));
      weights[k] = exp(nu * (u - expm1(u)));
      rates[k] = -log2e * exp(-u);
      total += raw_value(weights[k]);
    }
    weights = weights / total;
  }

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    if (uses_bessel) return per_gamma * bessel.times_power(pair.r2);
    T sum = 0;
    PAIRMAT_UNROLL
    for (int k = 0; k < gaussians; ++k) sum += weights[k] * exp2(rates[k] * pair.r2);
    return sum;
  }

  template <class T, int D>
  T limit(const Pair<T, D>& pair) const {
    return 1 - curvature * pair.r2;
  }
};
