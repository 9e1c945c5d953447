// A tabulated function.
#pragma once

#include "pairmat/kernel/number.hpp"

namespace pairmat {

// One interval's cubic in powers of the distance from its left end, counted in intervals.
template <class F>
struct alignas(4 * sizeof(F)) Cubic {
  F c0, c1, c2, c3;
};

// Interpolates samples that are evenly spaced over [0, 1], by the cubic through the nearest four.
template <class Real>
struct Table {
  using Float = typename Real::Float;
  const Cubic<Float>* cubics;
  int intervals;

  // More than half an interval outside [0, 1] the table knows nothing, and gives NaN.
  template <class T>
  T operator()(const T& u) const {
    const T position = u * Float(intervals);
    const Float at = raw_value(position);
    const bool inside = at >= Float(-0.5) && at <= Float(intervals) + Float(0.5);
    const int below = static_cast<int>(inside ? at : 0);
    const int interval = below < intervals ? below : intervals - 1;
    const Cubic<Float> cubic = load(cubics + interval);
    const T t = position - (inside ? Float(interval) : Float(not_a_number()));
    return cubic.c0 + t * (cubic.c1 + t * (cubic.c2 + t * cubic.c3));
  }

 private:
  // Through a GPU's read-only cache, which benchmarks/tables.cu finds the best over all sizes.
  static Cubic<Float> load(const Cubic<Float>* stored) {
#ifdef __CUDACC_RTC__
    if constexpr (sizeof(Float) == 4) {
      const float4 all = __ldg(reinterpret_cast<const float4*>(stored));
      return {all.x, all.y, all.z, all.w};
    } else {
      const double2 low = __ldg(reinterpret_cast<const double2*>(stored));
      const double2 high = __ldg(reinterpret_cast<const double2*>(stored) + 1);
      return {low.x, low.y, high.x, high.y};
    }
#else
    return *stored;
#endif
  }
};

}  // namespace pairmat
