// Products with the entries of a pass's lists, where those are stored. A task's entries lie column
// by column, and a column has a number for each component of each row.
#pragma once

#include "tiles/team.hpp"
#include "tiles/tree/list_arguments.hpp"

namespace pairmat {

// An index is a task.
struct SizeBlocks {
  using Team = Thread;
  static constexpr const char* name = "size_blocks";
  static constexpr int cpu_task = 4096;

  const Task* tasks;
  Index* places;
  int block;  // The entries of a pair.

  template <class S>
  void run(Index index) const {
    places[index] = Index{tasks[index].rows} * tasks[index].columns * block;
  }
};

// An index is a task, for each vector.
struct ApplyBlocks {
  using Team = Warp;
  static constexpr const char* name = "apply_blocks";
  static constexpr int cpu_task = 4;
  static constexpr bool is_dense = true;

  StoredBlocks blocks;
  const Task* tasks;
  const Span* spans;
  const bool* wanted;
  ListValues x;
  ListValues y;
  Index task_count;
  int inputs;
  int outputs;
  bool adds;

  template <class S>
  void run(Index index) const {
    const Task task = tasks[index % task_count];
    if (wanted != nullptr && !wanted[task.box]) return;
    const S* entries = static_cast<const S*>(blocks.entries) + blocks.places[index % task_count];
    const double* from = static_cast<const double*>(x.data) + index / task_count * x.vector;
    double* to = static_cast<double*>(y.data) + index / task_count * y.vector + task.output;
    const int height = task.rows * outputs;
    for (int first = Team::rank() * kRun; first < height; first += Team::size * kRun) {
      const int count = kOnGpu ? 1 : smaller(kRun, height - first);
      const Vector<S, kRun> sums = product<S>(task, entries + first, from, height, count);
      for (int l = 0; l < count; ++l) {
        double* total = to + (first + l) / outputs * y.point + (first + l) % outputs * y.component;
        total[0] = (adds ? total[0] : 0) + real(sums[l]);
        if constexpr (is_complex<S>) total[y.part] = (adds ? total[y.part] : 0) + imag(sums[l]);
      }
    }
  }

 private:
  static constexpr int kRun = kOnGpu ? 1 : kStoredTaskRows;
  static constexpr int kLoads = kOnGpu ? 8 : 4;  // Columns at once, so that their loads overlap.

  template <class S>
  Vector<S, kRun> product(const Task& task, const S* entries, const double* from, Index height,
                          int count) const {
    Vector<S, kRun> sums{};
    const Span* next = spans + task.first_span;
    for (int begin = 0; begin < task.columns; begin = next++->end) {
      const Span span = *next;
      for (int c = 0; c < inputs; ++c) {
        for (int first = begin; first < span.end; first += kLoads) {
          const auto places =
              make_vector<kLoads>([&](int k) { return Index{smaller(first + k, span.end - 1)}; });
          const auto values = make_vector<kLoads>([&](int k) {
            const double* value = from + span.values + places[k] * x.point + c * x.component;
            return first + k < span.end ? narrowed<S>({value[0], is_complex<S> ? value[x.part] : 0})
                                        : S(0);
          });
          for (int l = 0; l < count; ++l) {
            PAIRMAT_UNROLL
            for (int k = 0; k < kLoads; ++k)
              sums[l] += entries[(places[k] * inputs + c) * height + l] * values[k];
          }
        }
      }
    }
    return sums;
  }
};

}  // namespace pairmat

#define PAIRMAT_STORED_STAGES                 \
  PAIRMAT_TEAM_STAGE(SizeBlocks, size_blocks) \
  PAIRMAT_TEAM_STAGE(ApplyBlocks, apply_blocks)
