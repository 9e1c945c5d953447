// The few type traits that kernels need.
#pragma once

namespace pairmat {

using Index = long;  // int64_t, on the 64-bit Linux that pairmat runs on.

template <class A, class B>
inline constexpr bool same_type = false;
template <class A>
inline constexpr bool same_type<A, A> = true;

template <bool Condition, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool Condition, class A, class B>
using Choose = typename Choice<Condition, A, B>::Type;

// A value of any type, for use inside decltype.
template <class T>
const T& any_value();

template <class T>
concept Whole = same_type<T, int> || same_type<T, unsigned> || same_type<T, long> ||
                same_type<T, unsigned long> || same_type<T, long long> || same_type<T, bool>;

template <class T>
concept Plain = Whole<T> || same_type<T, float> || same_type<T, double>;

// Real scalars form a ladder: plain numbers 0, Number 1, and one more for each Dual around it.
// Mixed arithmetic gives the higher type.
template <class T>
inline constexpr int rung = Plain<T> ? 0 : -1;

template <class T>
concept Scalar = (rung<T> >= 0);

// One of pairmat's own real types: what a kernel's T and Real are.
template <class T>
concept Working = (rung<T> >= 1);

template <class A, class B>
concept Below = Scalar<A> && (rung<A> < rung<B>);

template <class A, class B>
concept Mixable = Scalar<A> && Scalar<B> && (Working<A> || Working<B>);

template <class A, class B>
using Higher = Choose<(rung<A> < rung<B>), B, A>;

}  // namespace pairmat
