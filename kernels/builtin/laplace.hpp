// 1/(4πr)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  double factor = 1 / (4 * pi);

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return rsqrt(pair.r2);
  }
};
