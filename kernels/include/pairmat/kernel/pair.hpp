// What a kernel is told about a target and a source.
#pragma once

#include "pairmat/kernel/vector.hpp"

namespace pairmat {

// Points with more coordinates than this stay in memory instead of registers.
inline constexpr int kMostHeldCoordinates = 16;

// The dimension of the built-ins' precompiled form, which learns it at run time.
inline constexpr int kAnyDimension = 0;

template <int D>
inline constexpr bool is_held = D != kAnyDimension && D <= kMostHeldCoordinates;

// Coordinates in memory, or the differences of two points there, read when they are asked for.
template <class T>
struct StoredVector {
  using Float = typename T::Float;
  const Float* first;
  Index first_stride;
  const Float* second;
  Index second_stride;
  int count;

  T operator[](int k) const {
    const Float value = first[k * first_stride];
    return second == nullptr ? value : value - second[k * second_stride];
  }
  int size() const { return count; }
};

template <class A, class B>
  requires requires(A a, B b) { a.first_stride + b.first_stride; }
auto dot(const A& a, const B& b) {
  auto sum = a[0] * b[0];
  for (int k = 1; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

template <class T, int D>
struct Pair {
  using Coordinates = Choose<is_held<D>, Vector<T, is_held<D> ? D : 1>, StoredVector<T>>;
  Coordinates p;  // The target.
  Coordinates q;  // The source.
  Coordinates d;  // p - q
  T r2;           // |d|², in lengthscales and times r2_factor if the kernel has them.
};

}  // namespace pairmat
