// Small vectors of fixed length.
#pragma once

#include "pairmat/kernel/complex.hpp"

#if defined(__CUDACC_RTC__) || defined(__clang__)
#define PAIRMAT_UNROLL _Pragma("unroll")
#else
#define PAIRMAT_UNROLL _Pragma("GCC unroll 64")
#endif

namespace pairmat {

template <class T, int N>
struct Vector {
  T items[N];

  constexpr T& operator[](int k) { return items[k]; }
  constexpr const T& operator[](int k) const { return items[k]; }
  static constexpr int size() { return N; }
};

// The vector of element(0), ..., element(N - 1).
template <int N, class Element>
constexpr auto make_vector(const Element& element) {
  Vector<decltype(element(0)), N> result;
  PAIRMAT_UNROLL
  for (int k = 0; k < N; ++k) result[k] = element(k);
  return result;
}

template <class T, int N>
constexpr Vector<T, N> operator-(const Vector<T, N>& a) {
  return make_vector<N>([&](int k) { return -a[k]; });
}

template <class A, class B, int N>
constexpr auto operator+(const Vector<A, N>& a, const Vector<B, N>& b) {
  return make_vector<N>([&](int k) { return a[k] + b[k]; });
}

template <class A, class B, int N>
constexpr auto operator-(const Vector<A, N>& a, const Vector<B, N>& b) {
  return make_vector<N>([&](int k) { return a[k] - b[k]; });
}

template <RealOrComplex S, class T, int N>
constexpr auto operator*(const S& scale, const Vector<T, N>& a) {
  return make_vector<N>([&](int k) { return scale * a[k]; });
}

template <RealOrComplex S, class T, int N>
constexpr auto operator*(const Vector<T, N>& a, const S& scale) {
  return scale * a;
}

template <RealOrComplex S, class T, int N>
constexpr auto operator/(const Vector<T, N>& a, const S& divisor) {
  return make_vector<N>([&](int k) { return a[k] / divisor; });
}

// Nothing is conjugated.
template <class A, class B, int N>
constexpr auto dot(const Vector<A, N>& a, const Vector<B, N>& b) {
  auto sum = a[0] * b[0];
  PAIRMAT_UNROLL
  for (int k = 1; k < N; ++k) add_product(sum, a[k], b[k]);
  return sum;
}

template <class A, class B>
constexpr auto cross(const Vector<A, 3>& a, const Vector<B, 3>& b) {
  return Vector<decltype(a[0] * b[0]), 3>{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                                          a[0] * b[1] - a[1] * b[0]};
}

template <class T, int N>
T norm(const Vector<T, N>& a) {
  return sqrt(dot(a, a));
}

}  // namespace pairmat
