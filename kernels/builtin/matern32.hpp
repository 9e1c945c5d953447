// variance · (1 + s)·exp(−s), with s = √3·r/lengthscale
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;
  static constexpr Parameter parameters[] = {{"variance", Takes::real, 1}};
  double factor;
  double r2_factor = 3;

  explicit Kernel(double variance) : factor(variance) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    const T s = sqrt(pair.r2);
    const T decay = exp(-s);
    return decay + s * decay;
  }

  template <class T, int D>
  T limit(const Pair<T, D>& pair) const {
    return 1 - pair.r2 / 2;
  }
};
