// The stages of the multipole method that go with a loop over lists.
#pragma once

#include "tiles/platform.hpp"
#include "tiles/tree/list_task.hpp"

namespace pairmat {

template <class Loop>
struct KernelStages {
  using Work = ListTask<Loop, LibraryMaths>;
  using I = typename Work::I;
  using M = typename I::M;
  using Real = typename I::Real;

  // An index is a source of a placement, against kSampleRun targets.
  static void sample(const SampleArguments& a, Index index) {
    using Entry = typename I::Entry;
    using X = Choose<I::parts == 2, Complex<Real>, Real>;
    const int runs = (a.targets.count + kSampleRun - 1) / kSampleRun;
    const Index column = index / runs;
    const Index j = column % a.sources.count;
    const Placement& placement = a.placements[column / a.sources.count];
    const typename M::Metric metric(a.axis_weights);
    const auto& kernel = *reinterpret_cast<const typename M::Kernel*>(a.state->object);
    const auto source = fields<M::source_fields>(a.sources, a.sources.source_fields, j);
    const auto q = fields<I::D>(a.sources, a.sources.coordinates, j);
    const Index height = Index{a.targets.count} * Entry::rows * I::parts;
    const Index first = index % runs * kSampleRun;
    for (Index i = first; i < first + kSampleRun && i < a.targets.count; ++i) {
      const auto target = fields<M::target_fields>(a.targets, a.targets.target_fields, i);
      const auto p = fields<I::D>(a.targets, a.targets.coordinates, i);
      Pair<Real, I::D> pair{};
      pair.d = make_vector<I::D>(
          [&](int k) { return Real(placement.widths[k]) * (p[k] - q[k] + placement.shift[k]); });
      pair.r2 = metric.r2(pair.d);
      const Entry entry = M::evaluate(ValueOf<typename M::Kernel>{kernel}, metric, pair,
                                      target.items, source.items);
      for (int c = 0; c < Entry::columns; ++c) {
        const Vector<X, Entry::rows> values = block_column<X>(entry, c);
        double* to =
            a.entries + (column * Entry::columns + c) * height + i * Entry::rows * I::parts;
        for (int k = 0; k < Entry::rows * I::parts; ++k) {
          const X value = values[k / I::parts];
          to[k] = raw_value(k % I::parts == 0 ? real(value) : imag(value));
        }
      }
    }
  }

  // Takes back the replaced entries that no mask reached, which lie well apart. An index is a row
  // of a close task.
  static void subtract(const ListArguments& a, Index index) {
    const Work work(a, index / a.task_rows);
    const int r = static_cast<int>(index % a.task_rows);
    if (r >= work.task.rows || !work.wanted()) return;
    const I interaction{*reinterpret_cast<const typename I::Kernel*>(a.kernel),
                        typename M::Metric(a.axis_weights)};
    const Differences<I> geometry{interaction, a.sides};
    const auto row = work.row(r);
    const auto mask = work.mask(r);
    const SparseRows& sparse = a.sides.correction;
    typename I::Output sum{};
    for (Index entry = sparse.offsets[mask.row]; entry < sparse.offsets[mask.row + 1]; ++entry) {
      const int j = sparse.columns[entry];
      if (Work::coincides(mask, j) || is_listed(work, j)) continue;
      const Span all{};
      const auto column = work.column(all, j, work.shift(all));
      const auto x = work.template input<double>(all, j);
      I::template add<false>(interaction.entries(geometry.pair(row, column), row, column), false, x,
                             x, sum, sum);
    }
    for (int f = 0; f < I::output_fields; ++f) work.store(r, f, -sum[f].raw);
  }

  // Stores the entries of a list, as the products with unit vectors. An index is a row of a task.
  static void record(const ListArguments& a, Index index) {
    const Work work(a, index / kStoredTaskRows);
    const int r = static_cast<int>(index % kStoredTaskRows);
    if (r >= work.task.rows) return;
    const I interaction{*reinterpret_cast<const typename I::Kernel*>(a.kernel),
                        typename M::Metric(a.axis_weights)};
    const Differences<I> geometry{interaction, a.sides};
    const auto row = work.row(r);
    const auto mask = a.masks ? work.mask(r) : typename Work::Mask{};
    double* to = static_cast<double*>(a.stored.entries) +
                 (a.stored.places[index / kStoredTaskRows] + r * I::outputs) * I::parts;
    const Span* span = work.spans();
    for (int place = 0; place < work.task.columns; ++place) {
      if (span->end == place) ++span;
      const auto column = work.column(*span, place, work.shift(*span));
      const auto entries = interaction.entries(geometry.pair(row, column), row, column);
      const bool left_out = a.masks && work.leaves_out(mask, span->point + place);
      PAIRMAT_UNROLL
      for (int c = 0; c < I::inputs; ++c) {
        const auto x = make_vector<I::input_fields>([&](int k) { return Real(k == c ? 1 : 0); });
        typename I::Output sum{};
        I::template add<true>(entries, left_out, x, x, sum, sum);
        PAIRMAT_UNROLL
        for (int f = 0; f < I::output_fields; ++f)
          to[f % I::outputs * I::parts + f / I::outputs] = sum[f].raw;
        to += work.task.rows * I::output_fields;
      }
    }
  }

  // An index is a row of a task that collects echoes.
  static void add_echoes(const ListArguments& a, Index index) {
    const Work work(a, index / kChunk);
    const int r = static_cast<int>(index % kChunk);
    if (r >= work.task.rows || !work.wanted()) return;
    constexpr int kBatch = 8;  // So that the loads overlap.
    const Echo* echoes = a.echoes + work.task.first_span;
    const int count = work.task.columns;
    Vector<double, I::output_fields> sums{};
    for (int first = 0; first < count; first += kBatch) {
      const auto places = make_vector<kBatch>([&](int k) {
        return echoes[smaller(first + k, count - 1)].first + work.task.first_row + r;
      });
      PAIRMAT_UNROLL
      for (int f = 0; f < I::output_fields; ++f) {
        const auto batch = make_vector<kBatch>([&](int k) { return work.echoed(f, places[k]); });
        typename I::F sum = 0;
        PAIRMAT_UNROLL
        for (int k = 0; k < kBatch; ++k) sum += first + k < count ? batch[k] : 0;
        sums[f] += sum;
      }
    }
    PAIRMAT_UNROLL
    for (int f = 0; f < I::output_fields; ++f) work.store(r, f, sums[f]);
  }

 private:
  template <int N>
  static Vector<Real, N + 1> fields(const PointArrays& points, const void* first, Index i) {
    return make_vector<N + 1>([&](int k) { return k < N ? I::field(first, points, k, i) : 0; });
  }

  static bool is_listed(const Work& work, int column) {
    int start = 0;
    for (const Span* span = work.spans(); start < work.task.columns; start = span++->end) {
      if (start <= column - span->point && column - span->point < span->end) return true;
    }
    return false;
  }
};

}  // namespace pairmat
