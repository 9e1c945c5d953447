// The Hankel function H₀⁽¹⁾(kr), for a fixed real or complex k.
#pragma once

#include "pairmat/special/polynomial.hpp"

namespace pairmat {

// Make it in a kernel's constructor. For a positive k, its real part is J₀(kr) and its imaginary
// part Y₀(kr). It is (2/(iπ))·K₀(w) with w = −ikr, so the branch cut is where k is negative
// imaginary, and H(−k̄) = −conj(H(k)).
template <class Real>
class Hankel {
 public:
  explicit Hankel(Complex<double> k) : k_(k), size_(abs(k)), quarter_w2_(-k * k / 4) {
    const Complex<double> w{k.im, -k.re};
    const double angle = arg(w);
    // The series cancels by exp(|w| + Re w), which this keeps below exp(4).
    const double edge = 4 / fmax(1 + cos(angle), 0.5);
    edge_r2_ = square(edge / abs(k));
    twice_edge_r_ = 2 * edge / abs(k);
    log_offset_ = log(w / 2) + kEuler;
    const Complex<double> scale = Complex<double>{0, -2 / pi} * cis(-angle / 2);
    far_ = fit_polynomial<Complex<Real>, kFarTerms>(
        [&](double t) { return scale * scaled(angle, 2 * edge / (t + 1)); });
  }

  // `k_is_real` saves work, and must be false if k is not.
  template <class T>
  Complex<T> of_r2(const T& r2, bool k_is_real = false) const {
    if (r2 < edge_r2_) {
      return k_is_real ? near<kRealTerms>(quarter_w2_.re * r2, r2)
                       : near<kComplexTerms>(quarter_w2_ * r2, r2);
    }
    const T inverse = rsqrt(r2);
    const T r = r2 * inverse;
    const T decay = k_is_real ? rsqrt(size_ * r) : rsqrt(size_ * r) * exp(-k_.im * r);
    return polynomial(far_, twice_edge_r_ * inverse - 1) * (cis(k_.re * r) * decay);
  }

  template <class T>
  Complex<T> operator()(const T& r) const {
    return of_r2(square(r));
  }

 private:
  static constexpr double kEuler = 0.577215664901532861;
  // The series' terms fall as (|w|/2)^(2k)/k!², with |w| ≤ 4 for a real k and 8 otherwise. The
  // fit's length was found by comparison with 40 digits.
  static constexpr int kRealTerms = is_single<Real> ? 11 : 17;
  static constexpr int kComplexTerms = is_single<Real> ? 15 : 23;
  static constexpr int kFarTerms = is_single<Real> ? 9 : 25;

  // √w·eʷ·K₀(w) for w = x·cis(angle), which is the integral of exp(−u²)/√(2 + u²/w) over the real
  // line. The path is turned away from the singularities, for the trapezoidal rule.
  static Complex<double> scaled(double angle, double x) {
    constexpr double step = 0.2;
    const Complex<double> turn = cis(angle / 6);
    const Complex<double> per_w = cis(-angle) / x;
    Complex<double> sum = sqrt(0.125);
    PAIRMAT_ROLLED
    for (int k = 1; k < 45; ++k) {
      const Complex<double> u2 = square(k * step * turn);
      sum += exp(-u2) / sqrt(2 + u2 * per_w);
    }
    return 2 * step * turn * sum;
  }

  // K₀(w) is the sum of (1 + 1/2 + ... + 1/k − γ − log(w/2))·yᵏ/k!², with y = w²/4.
  template <int N>
  struct Coefficients {
    Vector<double, N> plain{1};
    Vector<double, N> harmonic{};

    constexpr Coefficients() {
      for (int k = 1; k < N; ++k) {
        plain[k] = plain[k - 1] / (k * k);
        harmonic[k] = harmonic[k - 1] / (k * k) + plain[k] / k;
      }
    }
  };

  template <int N, class Y, class T>
  Complex<T> near(const Y& y, const T& r2) const {
    constexpr Coefficients<N> series;
    const Complex<T> k0 =
        polynomial(series.harmonic, y) - (log_offset_ + log(r2) / 2) * polynomial(series.plain, y);
    return -2 / pi * times_i(k0);
  }

  Complex<Real> k_;
  Real size_;
  Complex<Real> quarter_w2_;  // Over r².
  Real edge_r2_;
  Real twice_edge_r_;
  Complex<Real> log_offset_;
  Vector<Complex<Real>, kFarTerms> far_;
};

}  // namespace pairmat
