// variance · (1 + s)·exp(−s), with s = √3·r/lengthscale
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;
  static constexpr Parameter parameters[] = {{"variance", Takes::real, 1}};
  double factor;
  // With t = s·log₂e, the entry is ln 2·(t + log₂e)·2⁻ᵗ.
  double r2_factor = 3 * log2e * log2e;

  explicit Kernel(double variance) : factor(variance * ln2) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    const T t = sqrt(pair.r2);
    return (t + log2e) * exp2(-t);
  }

  template <class T, int D>
  T limit(const Pair<T, D>& pair) const {
    return log2e - ln2 / 2 * pair.r2;
  }
};
