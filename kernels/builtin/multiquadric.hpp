// √(1 + r²/lengthscale²)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool has_lengthscale = true;

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return sqrt(1 + pair.r2);
  }
};
