// The Matérn 3/2 covariance with a lengthscale for each point, in Paciorek and Schervish's form,
// which is positive definite in up to three dimensions.
#include "pairmat/kernel.hpp"

template <class Real>
struct Kernel {
  static constexpr Reads reads = Reads::distance;
  static constexpr bool symmetric = true;
  static constexpr Attribute target_attributes[] = {{"length"}};
  static constexpr Attribute source_attributes[] = {{"length"}};
  struct Target {
    Real length;
  };
  using Source = Target;

  template <class T, int D>
  T operator()(const Pair<T, D>& pair, const Target& target, const Source& source) const {
    const Real per_mean = 2 / (square(target.length) + square(source.length));
    const Real likeness = target.length * source.length * per_mean;
    const T s = sqrt(3 * per_mean * pair.r2);
    return likeness * sqrt(likeness) * (1 + s) * exp(-s);
  }
};
