// exp(−kappa·r)/(4πr)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr Parameter parameters[] = {{"kappa"}};
  double factor = 1 / (4 * pi);
  Real rate;

  explicit Kernel(double kappa) : rate(-kappa * log2e) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    const T inverse = rsqrt(pair.r2);
    return exp2(rate * pair.r2 * inverse) * inverse;
  }
};
