// The linear-time work around the tile loop. Each stage handles one index, on either device.
#pragma once

#include "tiles/dense_entry.hpp"
#include "tiles/groups.hpp"
#include "tiles/platform.hpp"

namespace pairmat {

template <class Spec>
struct Stages {
  using F = typename Spec::Float;
  using M = Model<Spec, F, LibraryMaths>;
  using MInDouble = Model<Spec, double, LibraryMaths>;
  using Entries = DenseEntries<M>;
  using Dense = typename Entries::Dense;
  using Value = Complex<double>;
  static constexpr int kLongerSide =
      Entries::rows > Entries::columns ? Entries::rows : Entries::columns;

  static void configure(const ConfigureArguments& a, Index /*only*/) {
    const auto kernel = construct<typename M::Kernel, typename M::Real>(a.parameters);
    const auto in_double =
        construct<typename MInDouble::Kernel, typename MInDouble::Real>(a.parameters);
    memcpy(a.state->object, static_cast<const void*>(&kernel), sizeof kernel);
    memcpy(a.state->object_in_double, static_cast<const void*>(&in_double), sizeof in_double);
    a.state->factor[0] = factor_of(kernel).re;
    a.state->factor[1] = factor_of(kernel).im;
    for (int k = 0; k < a.dimension; ++k) {
      a.weights.in_double[k] = axis_weight(in_double, a.lengthscales[k]);
      static_cast<F*>(a.weights.working)[k] = static_cast<F>(a.weights.in_double[k]);
    }
    if constexpr (M::reads != Reads::points && M::target_fields + M::source_fields == 0) {
      const F zero = 0;
      const PointRef<F> origin{&zero, &zero, nullptr, 0};
      Dense dense;
      entry_at(*a.state, a.weights.working, origin, origin, Meeting::same, 1, dense);
      bool empty = true;
      for (int e = 0; e < Entries::rows * Entries::columns; ++e) {
        const Value value = dense(e / Entries::columns, e % Entries::columns);
        empty = empty && value.re == 0 && value.im == 0;
      }
      a.state->empty_diagonal = empty;
    }
  }

  // An index is a share of the rows of one right-hand side.
  static void measure(const PackArguments& a, Index index) {
    const Index lanes = a.measuring_lanes();
    const Index vector = index / lanes;
    double largest = 0;
    for (Index row = index % lanes; row < Index{a.points.count} * a.components; row += lanes) {
      const Value value = scaled(a.scale, row, load(a.x, row, vector));
      largest = fmax(largest, fmax(fabs(value.re), fabs(value.im)));
    }
    raise_to(a.packing.magnitudes + vector, static_cast<int>(object_from<Index>(&largest) >> 52));
  }

  // An index is a padded point of one right-hand side.
  static void pack(const PackArguments& a, Index index) {
    const Index stride = a.points.stride;
    const auto [vector, point] = split(index, stride);
    F* packed =
        static_cast<F*>(a.packed) + vector * a.packing.parts * a.components * stride + point;
    for (int c = 0; c < a.components; ++c) {
      Value value = 0;
      if (point < a.points.count && vector < a.packing.vectors) {
        const Index row = Index{a.points.order[point]} * a.components + c;
        value =
            scaled(a.scale, row, load_x(a.x, row, vector, a.packing)) * unit(a.packing, vector, -1);
      }
      packed[c * stride] = static_cast<F>(value.re);
      if (a.packing.parts == 2) packed[(a.components + c) * stride] = static_cast<F>(value.im);
    }
  }

  static void collect(const CollectArguments& a, Index index) {
    const int way = static_cast<int>(split(index, a.slot_size).quotient);
    const F* slots = static_cast<const F*>(a.slots) + index;
    const int count = (a.slot_count - way + a.ways - 1) / a.ways;
    a.totals[index] =
        (a.first_round ? 0 : a.totals[index]) + sum(slots, count, a.ways * a.slot_size);
  }

  // An index is a point of one right-hand side.
  static void finish(const FinishArguments& a, Index index) {
    const auto [vector, place] = split(index, a.sides.rows.count);
    const int point = static_cast<int>(place);
    const int outputs = a.terms.transposed ? Entries::columns : Entries::rows;
    const Index first_row = Index{a.sides.rows.order[point]} * outputs;
    const Value factor{a.terms.state->factor[0], a.terms.state->factor[1]};
    Value sums[kLongerSide];
    for (int c = 0; c < outputs; ++c) {
      const Index field = vector * a.packing.parts * outputs + c;
      sums[c] = times(factor, {tile_sum(a, field, point),
                               a.packing.parts == 2 ? tile_sum(a, field + outputs, point) : 0});
    }
    add_coincident(a, point, vector, sums);
    for (int c = 0; c < outputs; ++c) {
      const Index row = first_row + c;
      Value value = scaled(a.terms.row_scale, row, sums[c] * unit(a.packing, vector, 1));
      if (a.terms.shift.data != nullptr) {
        value += scaled(a.terms.shift, row, load_x(a.x, row, vector, a.packing));
      }
      if (a.sides.correction.offsets != nullptr) value += correction_sum(a, point, c, vector);
      value = times({a.alpha[0], a.alpha[1]}, a.packing.conjugate ? conj(value) : value);
      if (a.beta[0] != 0 || a.beta[1] != 0) {
        value += times({a.beta[0], a.beta[1]}, load(a.y, row, vector));
      }
      store(a.y, row, vector, value);
    }
  }

  // An index is an entry of the block, column by column.
  static void entries(const EntriesArguments& a, Index index) {
    const Index i = index % a.block_rows;
    const Index j = a.diagonal ? i : index / a.block_rows;
    const Index row = a.rows != nullptr ? a.rows[i] : i;
    const Index column = a.columns != nullptr ? a.columns[j] : j;
    Dense dense;
    block_of_operator(a.sides, a.terms, row / Entries::rows, column / Entries::columns, dense);
    store(a.block, i, a.diagonal ? 0 : j, dense(row % Entries::rows, column % Entries::columns));
  }

  // An index is a pair of points of a group.
  static void groups(const GroupArguments& a, Index index) {
    const GroupPair pair = pair_in(a.groups, index);
    if (pair.target < 0 || pair.source < 0) return;
    Dense dense;
    block_of_operator(a.sides, a.terms, pair.target, pair.source, dense);
    store_in_stack(a.stack, pair, Entries::rows, Entries::columns, a.diagonal_factor, dense);
  }

  // An index is one variant of one sampled pair.
  static void probe(const ProbeArguments& a, Index index) {
    flush_subnormals();
    const Index sample = index / kProbeVariants;
    const Index variant = index % kProbeVariants;
    const Index target = 2 * sample + (variant == kReversed ? 1 : 0);
    Dense& dense = reinterpret_cast<Dense*>(a.blocks)[index];
    if (variant == kAsComputed) {
      a.rules[sample] = entry_at(*a.state, a.weights.working, point_in<F>(a.pairs, target, true),
                                 point_in<F>(a.pairs, target ^ 1, false), a.meetings[sample],
                                 F(kProbeUnit), dense);
      return;
    }
    using Kernel = typename MInDouble::Kernel;
    const DenseEntries<MInDouble> entries(
        *reinterpret_cast<const Kernel*>(a.state->object_in_double), a.weights.in_double);
    const PointRef<double> p = point_in<double>(a.pairs_in_double, target, true);
    const PointRef<double> q = point_in<double>(a.pairs_in_double, target ^ 1, false);
    auto pair = entries.pair(p, q);
    if (variant == kBlinded) blind(pair);
    entries.entry(pair, p, q, a.meetings[sample], dense);
  }

 private:
  struct Split {
    Index quotient;
    Index remainder;
  };

  // A GPU takes as long over a long division as over the rest of a stage.
  static Split split(Index index, Index size) {
    return index < size ? Split{0, index} : Split{index / size, index % size};
  }

  static Value load_x(const Strided& x, Index row, Index vector, const Packing& packing) {
    const Value value = load(x, row, vector);
    return packing.conjugate ? conj(value) : value;
  }

  // The power of two that a packed 1 stands for, or its reciprocal.
  static double unit(const Packing& packing, Index vector, int sign) {
    if (packing.magnitudes == nullptr) return 1;
    constexpr Index kBias = 1023;
    const Index magnitude = packing.magnitudes[vector];
    const Index exponent = (magnitude < 1               ? 1
                            : magnitude > 2 * kBias - 1 ? 2 * kBias - 1
                                                        : magnitude) -
                           kBias;
    const Index bits = (kBias + sign * exponent) << 52;
    return object_from<double>(&bits);
  }

  // In batches, so that a GPU's loads overlap. A CPU's do anyway, and unrolling would take a third
  // of its compile time.
  template <class T>
  static double sum(const T* values, int count, Index stride) {
#ifdef __CUDACC_RTC__
    constexpr int kBatch = 16;
#else
    constexpr int kBatch = 1;
#endif
    if (count == 1) return values[0];
    double total = 0;
    for (int first = 0; first < count; first += kBatch) {
      const int left = count - first;
      const auto batch =
          make_vector<kBatch>([&](int k) { return values[(first + (k < left ? k : 0)) * stride]; });
      PAIRMAT_UNROLL
      for (int k = 0; k < kBatch; ++k) total += k < left ? batch[k] : T(0);
    }
    return total;
  }

  static double tile_sum(const FinishArguments& a, Index field, int point) {
    const Index at = field * a.slot_stride + point;
    return (a.ways == 0 ? 0 : sum(a.totals + at, a.ways, a.slot_size)) +
           (a.slot_count == 0
                ? 0
                : sum(static_cast<const F*>(a.slots) + at, a.slot_count, a.slot_size));
  }

  // Out of line, so that a long kernel is compiled once for all stages.
  PAIRMAT_OUT_OF_LINE static Rule entry_at(const KernelState& state, const void* axis_weights,
                                           PointRef<F> target, PointRef<F> source, Meeting meeting,
                                           F unit, Dense& dense) {
    const Entries entries(*reinterpret_cast<const typename M::Kernel*>(state.object), axis_weights,
                          M::D, unit);
    return entries.entry(target, source, meeting, dense);
  }

  // The block of K itself for row i and column j of op(K).
  static void entry_between(const Sides& sides, const Terms& terms, int i, int j, Dense& dense) {
    Meeting meeting = Meeting::apart;
    if (sides.rows.first[i] <= j && j < sides.rows.last[i]) {
      const bool merged = sides.rows.site != nullptr && sides.rows.site[i] != sides.columns.site[j];
      meeting = terms.self && i == j ? Meeting::same
                : merged             ? Meeting::merged
                                     : Meeting::duplicate;
    }
    const PointRef<F> row = point_in<F>(sides.rows, i, !terms.transposed);
    const PointRef<F> column = point_in<F>(sides.columns, j, terms.transposed);
    entry_at(*terms.state, terms.axis_weights, terms.transposed ? column : row,
             terms.transposed ? row : column, meeting, 1, dense);
  }

  // The block of A between two points of the input.
  PAIRMAT_OUT_OF_LINE static void block_of_operator(const Sides& sides, const Terms& terms, Index i,
                                                    Index j, Dense& dense) {
    const int target = sides.rows.rank[i];
    const int source = sides.columns.rank[j];
    const Index corrected = find_entry(sides.correction, target, source);
    const bool replaced = corrected >= 0 && sides.correction.replaces;
    if (!replaced) entry_between(sides, terms, target, source, dense);
    for (int e = 0; e < Entries::rows * Entries::columns; ++e) {
      const Index row = i * Entries::rows + e / Entries::columns;
      const Index column = j * Entries::columns + e % Entries::columns;
      Value& value = dense(e / Entries::columns, e % Entries::columns);
      value =
          replaced ? 0 : scaled(terms.row_scale, row, scaled(terms.column_scale, column, value));
      if (corrected >= 0) value += load(sides.correction.values, corrected, e);
      if (row == column && terms.shift.data != nullptr) value += load(terms.shift, row);
    }
  }

  // The pairs that the tile loop leaves out because their coordinates are equal.
  static void add_coincident(const FinishArguments& a, int point, Index vector, Value* sums) {
    const bool transposed = a.terms.transposed;
    const int inputs = transposed ? Entries::rows : Entries::columns;
    const Index stride = a.sides.columns.stride;
    const F* x = static_cast<const F*>(a.packed) + vector * a.packing.parts * inputs * stride;
    const int last = a.sides.rows.last[point];
    const int first = a.sides.rows.first[point];
    if (a.terms.self && a.terms.state->empty_diagonal && last - first == 1) return;
    for (int j = first, end = 0; j < last; j = end) {
      end = end_of_equal_entries(a, point, j, last);
      if (a.sides.correction.replaces && find_entry(a.sides.correction, point, j) >= 0) continue;
      Dense dense;
      entry_between(a.sides, a.terms, point, j, dense);
      for (int input = 0; input < inputs; ++input) {
        const F* values = x + input * stride + j;
        const Value value{sum(values, end - j, 1),
                          a.packing.parts == 2 ? sum(values + inputs * stride, end - j, 1) : 0};
        for (int output = 0; output < Entries::rows * Entries::columns / inputs; ++output) {
          sums[output] += times(transposed ? dense(input, output) : dense(output, input), value);
        }
      }
    }
  }

  // Without attributes, all duplicates of a point have one entry, which is evaluated once.
  static int end_of_equal_entries(const FinishArguments& a, int point, int j, int last) {
    if (M::target_fields + M::source_fields > 0 || a.sides.correction.replaces) return j + 1;
    const bool diagonal_ahead = a.terms.self && j <= point;
    const int end = !diagonal_ahead ? last : j == point ? j + 1 : point;
    const int* site = a.sides.columns.site;
    if (site == nullptr) return end;
    int next = j + 1;
    while (next < end && site[next] == site[j]) ++next;
    return next;
  }

  static Value correction_sum(const FinishArguments& a, int point, int output, Index vector) {
    const SparseRows& sparse = a.sides.correction;
    const bool transposed = a.terms.transposed;
    const int inputs = transposed ? Entries::rows : Entries::columns;
    Value total = 0;
    for (Index entry = sparse.offsets[point]; entry < sparse.offsets[point + 1]; ++entry) {
      const Index first_row = Index{a.sides.columns.order[sparse.columns[entry]]} * inputs;
      for (int c = 0; c < inputs; ++c) {
        const int component =
            transposed ? c * Entries::columns + output : output * Entries::columns + c;
        total += times(load(sparse.values, entry, component),
                       load_x(a.x, first_row + c, vector, a.packing));
      }
    }
    return total;
  }

  // Spoils what the kernel declares that it does not read.
  template <class T, int D>
  static void blind(Pair<T, D>& pair) {
    using Coordinates = typename Pair<T, D>::Coordinates;
    Coordinates spoiled{};
    if constexpr (is_held<D>) {
      spoiled = make_vector<D>([](int) { return T(not_a_number()); });
    } else {
      // r2 stands in for every coordinate.
      spoiled = {&pair.r2.raw, 0, nullptr, 0, D};
    }
    if (M::reads != Reads::points) pair.p = pair.q = spoiled;
    if (M::reads == Reads::distance) pair.d = spoiled;
  }
};

}  // namespace pairmat

#define PAIRMAT_STAGES                                       \
  PAIRMAT_STAGE(Stages<Spec>, configure, ConfigureArguments) \
  PAIRMAT_STAGE(Stages<Spec>, measure, PackArguments)        \
  PAIRMAT_STAGE(Stages<Spec>, pack, PackArguments)           \
  PAIRMAT_STAGE(Stages<Spec>, collect, CollectArguments)     \
  PAIRMAT_STAGE(Stages<Spec>, finish, FinishArguments)       \
  PAIRMAT_STAGE(Stages<Spec>, entries, EntriesArguments)     \
  PAIRMAT_STAGE(Stages<Spec>, groups, GroupArguments)        \
  PAIRMAT_STAGE(Stages<Spec>, probe, ProbeArguments)
