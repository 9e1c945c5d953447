// exp(ikr)/(4πr), with a real or complex k
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr Parameter parameters[] = {{"k", Takes::complex}};
  double factor = 1 / (4 * pi);
  bool common_case;  // k is real.
  Real wavenumber;
  Real rate;

  explicit Kernel(Complex<double> k)
      : common_case(k.im == 0), wavenumber(k.re), rate(-k.im * log2e) {}

  template <class T, int D>
  Complex<T> operator()(const Pair<T, D>& pair) const {
    const T inverse = rsqrt(pair.r2);
    const T r = pair.r2 * inverse;
    return cis(wavenumber * r) * (common_case ? inverse : exp2(rate * r) * inverse);
  }
};
