// The body of every tile loop: what a row and a column hold, and what one pair adds to the sums.
#pragma once

#include "tiles/cell.hpp"
#include "tiles/dense_entry.hpp"

namespace pairmat {

// `Loop` adds transposed, mirrored, symmetric, centred and vectors to the Model's Spec.
template <class Loop, class Maths>
struct Interaction {
  using F = typename Loop::Float;
  using M = Model<Loop, F, Maths>;
  using Real = typename M::Real;
  using Kernel = typename M::Kernel;
  using Entry = EntryOf<M>;
  static constexpr int D = M::D;
  static constexpr int parts = is_complex<typename Entry::Scalar> ? 2 : 1;
  static constexpr int inputs = Loop::transposed ? Entry::rows : Entry::columns;
  static constexpr int outputs = Loop::transposed ? Entry::columns : Entry::rows;
  static constexpr int input_fields = Loop::vectors * parts * inputs;
  static constexpr int output_fields = Loop::vectors * parts * outputs;
  using Input = Vector<Real, input_fields>;
  using Output = Vector<Real, output_fields>;
  using Work = Cell<F, Loop::mirrored, output_fields>;

  // A point's numbers: `Geometric` of them for a geometry to fill, then what the kernel reads.
  template <int Geometric, bool IsRow>
  struct Record {
    static constexpr bool both_roles = Loop::mirrored && !Loop::symmetric;
    static constexpr bool is_target = both_roles || IsRow != Loop::transposed;
    static constexpr bool is_source = both_roles || IsRow == Loop::transposed;
    static constexpr bool own_position = M::reads == Reads::points && Loop::centred && is_held<D>;
    static constexpr int position = own_position ? Geometric : 0;
    static constexpr int target = Geometric + (own_position ? D : 0);
    static constexpr int source = target + (is_target ? M::target_fields : 0);
    static constexpr int size = source + (is_source ? M::source_fields : 0);
    Vector<Real, size> numbers;

    void load_rest(const PointArrays& points, Index i) {
      PAIRMAT_UNROLL
      for (int k = Geometric; k < size; ++k) {
        numbers[k] = k < target   ? field(points.positions, points, k - Geometric, i)
                     : k < source ? field(points.target_fields, points, k - target, i)
                                  : field(points.source_fields, points, k - source, i);
      }
    }
  };

  static Real field(const void* fields, const PointArrays& points, int k, Index i) {
    return static_cast<const F*>(fields)[k * points.stride + i];
  }

  static Input input_at(const void* packed, const PointArrays& columns, Index i) {
    return make_vector<input_fields>([&](int k) { return field(packed, columns, k, i); });
  }

  const Kernel& kernel;
  typename M::Metric metric;

  // `pair` has the row as p and the column as q.
  template <class Row, class Column>
  Entry entry(const Pair<Real, D>& pair, const Row& row, const Column& column) const {
    if constexpr (Loop::transposed) {
      return between(reversed(pair), column, row);
    } else {
      return between(pair, row, column);
    }
  }

  // A pair's entry and, if mirrored, its mirror image's.
  struct Entries {
    Entry forward;
    Entry backward;
  };

  // For a kernel that is not symmetric, the compiler shares what the two have in common.
  template <class Row, class Column>
  Entries entries(const Pair<Real, D>& pair, const Row& row, const Column& column) const {
    const Entry forward = entry(pair, row, column);
    if constexpr (Loop::mirrored && !Loop::symmetric) {
      return {forward, entry(reversed(pair), column, row)};
    } else {
      return {forward, forward};
    }
  }

  template <bool Masked>
  static void add(const Entries& entries, bool left_out, const Input& row_x, const Input& column_x,
                  Output& row_sum, Output& column_sum) {
    accumulate<Loop::transposed, Masked>(entries.forward, left_out, column_x, row_sum);
    if constexpr (Loop::mirrored) {
      accumulate<Loop::symmetric || Loop::transposed, Masked>(entries.backward, left_out, row_x,
                                                              column_sum);
    }
  }

 private:
  using Value = Choose<parts == 2, Complex<Real>, Real>;

  template <class Target, class Source>
  Entry between(const Pair<Real, D>& pair, const Target& target, const Source& source) const {
    return M::evaluate(ValueOf<Kernel>{kernel}, metric, pair, target.numbers.items + Target::target,
                       source.numbers.items + Source::source);
  }

  static Pair<Real, D> reversed(const Pair<Real, D>& pair) {
    if constexpr (is_held<D>) {
      // Number by number: GCC does not vectorise a loop that copies a whole struct.
      const auto copy = [](const auto& v) {
        return make_vector<D>([&](int k) { return Real(v[k].raw); });
      };
      // q - p is +0 where p - q is, and atan2 can tell. Negating is free, where nothing can.
      constexpr bool radial = declared_reads<Kernel> == Reads::distance;
      const auto d = make_vector<D>([&](int k) { return radial ? -pair.d[k] : 0 - pair.d[k]; });
      return {copy(pair.q), copy(pair.p), d, pair.r2};
    } else {
      const auto& d = pair.d;
      return {pair.q, pair.p, {d.second, d.second_stride, d.first, d.first_stride, D}, pair.r2};
    }
  }

  template <int N, class Fields>
  static Vector<Value, N> unpack(const Fields& fields, int vector) {
    return make_vector<N>([&](int c) {
      if constexpr (parts == 2) {
        return Value{fields[2 * vector * N + c], fields[(2 * vector + 1) * N + c]};
      } else {
        return fields[vector * N + c];
      }
    });
  }

  // A pair that is left out may be NaN, so it is dropped by selection: a branch would keep the
  // compiler from interleaving or vectorising rows.
  template <bool Transposed, bool Masked>
  static void accumulate(Entry block, bool left_out, const Input& x, Output& sum) {
    constexpr bool scalar = same_type<Entry, Matrix<Value, 1, 1>>;
    if constexpr (Masked && scalar && parts == 2) {
      block(0, 0) = {unless(left_out, block(0, 0).re, 0), unless(left_out, block(0, 0).im, 0)};
    } else if constexpr (Masked && scalar) {
      block(0, 0) = unless(left_out, block(0, 0), 0);
    }
    const bool dropped = Masked && !scalar && left_out;
    PAIRMAT_UNROLL
    for (int vector = 0; vector < Loop::vectors; ++vector) {
      Vector<Value, outputs> y = unpack<outputs>(sum, vector);
      apply_block<Transposed>(block, unpack<inputs>(x, vector), y);
      PAIRMAT_UNROLL
      for (int k = 0; k < parts * outputs; ++k) {
        Real& total = sum[vector * parts * outputs + k];
        total = unless(dropped, k < outputs ? real(y[k % outputs]) : imag(y[k % outputs]), total);
      }
    }
  }

  static Real unless(bool condition, Real value, Real otherwise) {
#ifdef __CUDACC_RTC__
    return condition ? otherwise.raw : value.raw;
#else
    // By bits, since GCC merges many selections on one condition back into a branch.
    using Bits = Choose<sizeof(F) == 4, unsigned, unsigned long>;
    const Bits mask = -Bits{condition};
    return __builtin_bit_cast(F, (__builtin_bit_cast(Bits, otherwise.raw) & mask) |
                                     (__builtin_bit_cast(Bits, value.raw) & ~mask));
#endif
  }
};

// Forms pairs from differences of coordinates, which is accurate at any distance.
template <class I>
struct Differences {
  using Real = typename I::Real;
  static constexpr int D = I::D;
  static constexpr int kGeometric = is_held<D> ? D : 1;
  using Row = typename I::template Record<kGeometric, true>;
  using Column = typename I::template Record<kGeometric, false>;

  const I& interaction;
  const Sides& sides;

  Row row(Index i) const { return record<Row>(sides.rows, i); }
  Column column(Index j) const { return record<Column>(sides.columns, j); }

  Pair<Real, D> pair(const Row& row, const Column& column) const {
    Pair<Real, D> pair;
    PAIRMAT_UNROLL
    for (int k = 0; k < D; ++k) {
      pair.p[k] = row.numbers[Row::position + k].raw;
      pair.q[k] = column.numbers[Column::position + k].raw;
      pair.d[k] = row.numbers[k] - column.numbers[k];
    }
    pair.r2 = interaction.metric.r2(pair.d);
    return pair;
  }

  // For points that stay in memory, whose r2 the loop has worked out for a whole tile.
  Pair<Real, D> stored_pair(Index i, Index j, Real r2) const {
    using F = typename I::F;
    Pair<Real, D> pair =
        pair_of<Real, D>(point_in<F>(sides.rows, i, true), point_in<F>(sides.columns, j, false), D);
    pair.r2 = r2;
    return pair;
  }

 private:
  template <class Record>
  static Record record(const PointArrays& points, Index i) {
    Record result;
    PAIRMAT_UNROLL
    for (int k = 0; k < kGeometric; ++k) {
      result.numbers[k] = I::field(points.coordinates, points, k, i);
    }
    result.load_rest(points, i);
    return result;
  }
};

// Runs body(kernel), compiled once for each value of the kernel's common_case if it has one.
template <class Kernel, class Body>
void for_its_case(const Kernel& kernel, const Body& body) {
  if constexpr (HasCommonCase<Kernel>) {
    Kernel known = kernel;
    if (kernel.common_case) {
      known.common_case = true;
      body(known);
    } else {
      known.common_case = false;
      body(known);
    }
  } else {
    body(kernel);
  }
}

}  // namespace pairmat
