// variance · (1 − s)⁴·(1 + 4s) for s = r/lengthscale below 1, and 0 beyond
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;
  static constexpr Parameter parameters[] = {{"variance", Takes::real, 1}};
  double factor;

  explicit Kernel(double variance) : factor(variance) {}

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    const T gap = 1 - sqrt(pair.r2);
    return gap < 0 ? T(0) : square(square(gap)) * (5 - 4 * gap);
  }

  template <class T, int D>
  T limit(const Pair<T, D>& pair) const {
    return 1 - 10 * pair.r2;
  }
};
