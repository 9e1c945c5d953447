// The Rotne–Prager–Yamakawa mobility of two equal spheres in open fluid, times 8π·viscosity.
#pragma once

#include "pairmat/kernel/blocks.hpp"

namespace pairmat {

template <class Real>
class RotnePrager {
 public:
  explicit RotnePrager(double radius)
      : contact_r2_(4 * square(radius)),
        self_(4 / (3 * radius)),
        overlap_(1 / (8 * square(radius))),
        finite_size_(2 * square(radius) / 3) {}

  template <class T>
  Isotropic<T> apart(const Vector<T, 3>& d, const T& r2) const {
    const T inverse = rsqrt(r2);
    const T inverse2 = square(inverse);
    const T correction = finite_size_ * inverse2 * inverse;
    const T overlap = overlap_ * inverse;
    const bool overlaps = r2 < contact_r2_;
    return {overlaps ? self_ - 3 * r2 * overlap : inverse + correction,
            overlaps ? overlap : (inverse - 3 * correction) * inverse2, d};
  }

  template <class T>
  Isotropic<T> together(const Vector<T, 3>& d) const {
    return {self_, 0, d};
  }

 private:
  Real contact_r2_;
  Real self_;
  Real overlap_;
  Real finite_size_;
};

}  // namespace pairmat
