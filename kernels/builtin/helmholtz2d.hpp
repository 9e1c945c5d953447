// (i/4)·H₀⁽¹⁾(kr), with a real or complex k
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr Parameter parameters[] = {{"k", Takes::complex}};
  Complex<double> factor{0, 0.25};
  bool common_case;  // k is real.
  Hankel<Real> hankel;

  explicit Kernel(Complex<double> k) : common_case(k.im == 0), hankel(k) {}

  template <class T, int D>
  Complex<T> operator()(const Pair<T, D>& pair) const {
    return hankel.of_r2(pair.r2, common_case);
  }
};
