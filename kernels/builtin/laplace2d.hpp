// −log(r)/(2π)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  double factor = -ln2 / (4 * pi);

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return log2(pair.r2);
  }
};
