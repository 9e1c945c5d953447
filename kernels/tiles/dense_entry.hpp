// One entry of K written out in full, with the rules for coincident points. Everything but the
// tile loops gets its entries here.
#pragma once

#include "tiles/model.hpp"
#include "tiles/strided.hpp"

namespace pairmat {

// Where one point's numbers lie.
template <class F>
struct PointRef {
  const F* coordinates;
  const F* position;
  const F* fields;
  Index stride;
};

template <class F>
PointRef<F> point_in(const PointArrays& points, Index i, bool as_target) {
  const auto at = [&](const void* field) { return static_cast<const F*>(field) + i; };
  const void* fields = as_target ? points.target_fields : points.source_fields;
  return {at(points.coordinates), at(points.positions), fields ? at(fields) : nullptr,
          points.stride};
}

// All but r2.
template <class Real, int D, class F>
Pair<Real, D> pair_of(const PointRef<F>& target, const PointRef<F>& source, int dimension) {
  Pair<Real, D> pair{};
  if constexpr (is_held<D>) {
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) {
      pair.p[k] = target.position[k * target.stride];
      pair.q[k] = source.position[k * source.stride];
      pair.d[k] = target.coordinates[k * target.stride] - source.coordinates[k * source.stride];
    }
  } else {
    pair.p = {target.position, target.stride, nullptr, 0, dimension};
    pair.q = {source.position, source.stride, nullptr, 0, dimension};
    pair.d = {target.coordinates, target.stride, source.coordinates, source.stride, dimension};
  }
  return pair;
}

template <class M>
class DenseEntries {
 public:
  using F = typename M::Float;
  using Real = typename M::Real;
  using Kernel = typename M::Kernel;
  static constexpr int rows = EntryOf<M>::rows;
  static constexpr int columns = EntryOf<M>::columns;
  using Dense = Matrix<Complex<double>, rows, columns>;

  // Entries come out times `unit`, as the kernel's own product with it gives them.
  DenseEntries(const Kernel& kernel, const void* axis_weights, int dimension = M::D, F unit = 1)
      : kernel_(kernel), metric_(axis_weights), dimension_(dimension), unit_(unit) {}

  Pair<Real, M::D> pair(const PointRef<F>& target, const PointRef<F>& source) const {
    Pair<Real, M::D> result = pair_of<Real, M::D>(target, source, dimension_);
    result.r2 = metric_.r2(result.d);
    return result;
  }

  Rule entry(const PointRef<F>& target, const PointRef<F>& source, Meeting meeting,
             Dense& dense) const {
    return entry(pair(target, source), target, source, meeting, dense);
  }

  // Where points merely merged, a singular kernel stays non-finite, so that it can be refused.
  Rule entry(const Pair<Real, M::D>& pair, const PointRef<F>& target, const PointRef<F>& source,
             Meeting meeting, Dense& dense) const {
    const auto target_fields = fields<M::target_fields>(target);
    const auto source_fields = fields<M::source_fields>(source);
    const auto evaluate = [&](const auto& function, Complex<double> factor) {
      return written_out(
          M::evaluate(function, metric_, pair, target_fields.items, source_fields.items), factor);
    };
    const bool coincident = meeting == Meeting::duplicate || meeting == Meeting::same;
    if constexpr (HasAtZero<Kernel>) {
      if (coincident) {
        dense = evaluate(AtZeroOf<Kernel>{kernel_, meeting == Meeting::same}, 1);
        return Rule::at_zero;
      }
    }
    dense = evaluate(ValueOf<Kernel>{kernel_}, factor_of(kernel_));
    if (meeting == Meeting::apart || is_finite(dense)) return Rule::value;
    if constexpr (HasLimit<Kernel>) {
      mend(dense, evaluate(LimitOf<Kernel>{kernel_}, factor_of(kernel_)));
      if (is_finite(dense)) return Rule::limit;
    }
    if (coincident) mend(dense, Dense{});
    return Rule::zero;
  }

 private:
  template <int N>
  static Vector<Real, N + 1> fields(const PointRef<F>& point) {
    return make_vector<N + 1>(
        [&](int k) { return Real(k < N ? point.fields[k * point.stride] : 0); });
  }

  template <class Entry>
  Dense written_out(const Entry& entry, Complex<double> factor) const {
    static_assert(Entry::rows == rows && Entry::columns == columns,
                  "at_zero and limit must return blocks of the kernel's shape");
    using X = Choose<is_complex<typename Entry::Scalar>, Complex<Real>, Real>;
    Dense dense;
    PAIRMAT_UNROLL
    for (int column = 0; column < columns; ++column) {
      const Vector<X, rows> values = block_column<X>(entry, column, unit_);
      PAIRMAT_UNROLL
      for (int row = 0; row < rows; ++row) {
        const Complex<double> value{raw_value(real(values[row])), raw_value(imag(values[row]))};
        dense(row, column) = times(factor, value);
      }
    }
    return dense;
  }

  static bool is_finite(Complex<double> z) {
    return isfinite(Number<double>(z.re)) && isfinite(Number<double>(z.im));
  }

  static bool is_finite(const Dense& dense) {
    bool finite = true;
    for (int e = 0; e < rows * columns; ++e) finite &= is_finite(dense(e / columns, e % columns));
    return finite;
  }

  // Component by component, since a potential can be finite where its gradient is not.
  static void mend(Dense& dense, const Dense& fallback) {
    for (int e = 0; e < rows * columns; ++e) {
      Complex<double>& value = dense(e / columns, e % columns);
      if (!is_finite(value)) value = fallback(e / columns, e % columns);
    }
  }

  const Kernel& kernel_;
  typename M::Metric metric_;
  int dimension_;
  F unit_;
};

}  // namespace pairmat
