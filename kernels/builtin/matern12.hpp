// variance · exp(−r/lengthscale)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;
  static constexpr Parameter parameters[] = {{"variance", Takes::real, 1}};
  double factor;
  double r2_factor = log2e * log2e;

  explicit Kernel(double variance) : factor(variance) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return exp2(-sqrt(pair.r2));
  }
};
