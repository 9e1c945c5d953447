// A flat triangle as a target sees it, and two ways to integrate over it.
#pragma once

#include "pairmat/special/gauss_legendre.hpp"
#include "pairmat/special/polynomial.hpp"

namespace pairmat {

// One edge, seen from a target at the distance c from its line. With s along the edge from the
// target's foot and R = √(s² + c²), w = R + s turns ds/R into dw/w.
template <class T>
struct TriangleEdge {
  T length;
  T offset;  // From the target's foot in the plane to the edge's line; positive inside.
  T c2;
  T first_w;
  T gap;    // R₁ + R₂ − length, free of cancellation.
  T reach;  // The largest |s|.

  // The integral of 1/R along the edge.
  T log_ratio() const { return log1p(2 * length / gap); }
};

// Everything is in a frame in which the triangle lies exactly in a plane, with its first edge
// along x. So rounding only moves a sliver's corners, and never tilts one edge against another.
template <class T>
class TriangleView {
 public:
  using Real = typename T::Constant;

  // `corners` and the target `d` are relative to the centroid. The normal follows the right hand.
  TriangleView(const Vector<Real, 3> (&corners)[3], const Vector<T, 3>& d) {
    const Vector<Real, 3> base = corners[1] - corners[0];
    const Vector<Real, 3> side = corners[2] - corners[0];
    const Vector<Real, 3> x = unit(base);
    const Vector<Real, 3> y = unit(cross(cross(x, side), x));
    base_ = dot(base, x);
    apex_ = {dot(side, x), dot(side, y)};
    foot_ = {dot(d, x) - dot(corners[0], x), dot(d, y) - dot(corners[0], y)};
    height_ = dot(d, cross(x, y));
    radius2_ = fmax(dot(corners[0], corners[0]),
                    fmax(dot(corners[1], corners[1]), dot(corners[2], corners[2])));
    distance2_ = raw_value(dot(d, d));
  }

  const T& height() const { return height_; }

  // The Gauss points a side that integrate exp(ikR)/R and its derivatives to the working
  // precision; more than kMostGaussPoints if the target is too near or the wave too short. For the
  // radius ρ, n points leave the powers from m = 2n − 1 of ρ/(2·distance) and, over m!, of kρ/2.
  int points_needed(Real wavenumber) const {
    constexpr double tolerance = is_single<T> ? 3e-8 : 3e-16;
    const Real geometry2 = radius2_ / (3 * distance2_);
    const Real wave2 = square(wavenumber) * radius2_ / 3;
    Real geometry_error2 = square(geometry2) * geometry2;
    Real wave_error2 = square(wave2) * wave2 / 36;
    int n = 2;
    PAIRMAT_ROLLED
    for (; n <= kMostGaussPoints; ++n) {
      if (geometry_error2 + wave_error2 < square(tolerance)) break;
      geometry_error2 *= square(geometry2);
      wave_error2 *= square(wave2 / Real(2 * n * (2 * n + 1)));
    }
    return n;
  }

  // The integral of integrand(R²) by n × n points, in rows parallel to the base.
  template <class Integrand>
  auto over_area(int n, const Integrand& integrand) const {
    decltype(integrand(height_)) sum = 0;
    PAIRMAT_ROLLED
    for (int row = 0; row < n; ++row) {
      const GaussPoint<Real> up = gauss_legendre<Real>(n, row);
      const Real width = (1 - up.node) * base_;
      const T start = up.node * apex_[0] - foot_[0];
      const T rest = square(up.node * apex_[1] - foot_[1]) + square(height_);
      decltype(sum) row_sum = 0;
      PAIRMAT_ROLLED
      for (int k = 0; k < n; ++k) {
        const GaussPoint<Real> along = gauss_legendre<Real>(n, k);
        row_sum += along.weight * integrand(square(start + along.node * width) + rest);
      }
      sum += up.weight * width * apex_[1] * row_sum;
    }
    return sum;
  }

  // The sum of term(edge, side), where side is 1 above the plane and -1 below. In the plane it is
  // the mean of both, which makes the value and its derivatives principal values.
  template <class Term>
  auto over_edges(const Term& term) const {
    decltype(term(TriangleEdge<T>(), Real())) sum = 0;
    if (apex_[1] == 0) return sum;
    const int sides = height_ == 0 ? 2 : 1;
    Vector<Vector<Real, 2>, 3> corner = {{{0, 0}, {base_, 0}, apex_}};
    PAIRMAT_ROLLED
    for (int pass = 0; pass < sides; ++pass) {
      const Real side = height_ < 0 || pass == 1 ? -1 : 1;
      decltype(sum) side_sum = 0;
      PAIRMAT_ROLLED
      for (int k = 0; k < 3; ++k) {
        const TriangleEdge<T> edge = edge_between(corner[0], corner[1]);
        // A target on an edge has no area between itself and that edge.
        if (edge.gap > kOnEdge * edge.length) side_sum += term(edge, side);
        corner = {{corner[1], corner[2], corner[0]}};
      }
      sum += side_sum / sides;
    }
    return sum;
  }

 private:
  // The gap goes as the square of the distance from the edge, so this is below any rounding.
  static constexpr double kOnEdge = is_single<T> ? 1e-20 : 1e-40;

  static Vector<Real, 3> unit(const Vector<Real, 3>& v) {
    const Real inverse = rsqrt(dot(v, v));
    return (isfinite(inverse) ? inverse : Real(0)) * v;
  }

  TriangleEdge<T> edge_between(const Vector<Real, 2>& from, const Vector<Real, 2>& to) const {
    const Real length = norm(to - from);
    const Vector<Real, 2> tangent = (to - from) / length;
    const Vector<T, 2> start = from - foot_;
    const T offset = start[0] * tangent[1] - start[1] * tangent[0];
    const T c2 = square(offset) + square(height_);
    // Reversed if need be, so that the far end is at a positive s.
    const T s = dot(start, tangent);
    const T first = 2 * s + length < 0 ? -(s + length) : s;
    const T last = first + length;
    const T first_r = sqrt(square(first) + c2);
    const T first_w = first < 0 ? c2 / (first_r - first) : first_r + first;
    return {length, offset, c2, first_w, first_w + c2 / (sqrt(square(last) + c2) + last), last};
  }

  Real base_;
  Vector<Real, 2> apex_;
  Vector<T, 2> foot_;
  T height_;
  Real radius2_;
  Real distance2_;
};

}  // namespace pairmat
