// r²·log(r)
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  double factor = ln2 / 2;

  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return pair.r2 * log2(pair.r2);
  }

  template <class T, int D>
  T limit(const Pair<T, D>& /*pair*/) const {
    return 0;
  }
};
