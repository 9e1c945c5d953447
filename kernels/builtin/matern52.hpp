// variance · (1 + s + s²/3)·exp(−s), with s = √5·r/lengthscale
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;
  static constexpr Parameter parameters[] = {{"variance", Takes::real, 1}};
  double factor;
  double r2_factor = 5 * log2e * log2e;

  explicit Kernel(double variance) : factor(variance) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    const T t = sqrt(pair.r2);  // s/ln(2)
    return (1 + ln2 * t + ln2 * ln2 / 3 * pair.r2) * exp2(-t);
  }

  template <class T, int D>
  T limit(const Pair<T, D>& pair) const {
    return 1 - ln2 * ln2 / 6 * pair.r2;
  }
};
