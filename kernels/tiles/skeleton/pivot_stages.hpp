// Chooses a box's skeleton by a pivoted QR of its sketch's rows, and writes out its basis.
#pragma once

#include "tiles/skeleton/arguments.hpp"

namespace pairmat::skeleton {

// What a warp has found in its rows.
struct Residual {
  double fitted;  // These two are squared norms over the box's points.
  double held_out;
  double priority;  // The rest is of the best pivot.
  double length;
  int row;

  void add(const Residual& other) {
    fitted += other.fitted;
    held_out += other.held_out;
    if (other.priority > priority || (other.priority == priority && other.row < row)) {
      priority = other.priority;
      length = other.length;
      row = other.row;
    }
  }
};

// Gram-Schmidt on the rows themselves, never their Gram matrix, so it reaches full precision. Each
// row carries its weights on the pivots along, so no triangle is left to solve. An index is a
// trial.
struct ChoosePivots {
  using Team = pairmat::Team<512>;
  static constexpr const char* name = "choose_pivots";
  static constexpr int cpu_task = 1;
  static constexpr bool is_dense = true;
  static constexpr int kMostWarps = Team::gpu_threads / kWarpThreads;
  static constexpr int kResidualsEach = 2 * kMostWarps;

  Batch batch;
  Residual* residuals;

  template <class S>
  void run(Index index) const {
    const Trial trial = batch.trials[index];
    const int rows = trial.candidates * batch.components;
    for_own_rows(trial, [&](int first) {
      for (int i = first; i < first + kSideBySide; ++i) {
        batch.urgency[trial.first_row + i] =
            i < rows ? batch.masses[trial.first_candidate + i / batch.components] : 0;
        batch.chosen[trial.first_row + i] = false;
      }
    });
    Residual left = shared(index, 0, sweep<S, false>(trial, {}, 0));
    // Below this a residual is rounding error.
    const double allowed = ::fmax(1, 1e-30 * left.fitted);
    const auto accurate = [&] {
      return left.fitted < kOverflowing && left.fitted <= allowed &&
             left.held_out <= kSlack * allowed;
    };
    const double at_first = left.held_out;
    int pivots = 0;
    const auto rough = [&] {
      return pivots >= kTellingPivots * batch.components && left.held_out > kHardlyLess * at_first;
    };
    for (; !accurate() && !rough() && pivots < trial.most_pivots &&
           left.fitted * kOverfitted > allowed && left.fitted < kOverflowing;
         ++pivots) {
      if (Team::rank() == 0) batch.pivots[trial.first_row + pivots] = left.row;
      left = shared(index, pivots + 1, sweep<S, true>(trial, left, pivots));
    }
    if (Team::rank() != 0) return;
    int kept = 0;
    for (int i = 0; i < rows; i += batch.components)
      kept += batch.chosen[trial.first_row + i] ? 1 : 0;
    batch.outcomes[index] = {pivots, kept, accurate(), rough()};
  }

 private:
  static constexpr double kOverflowing = 1e300;
  static constexpr double kSlack = 4;  // The held-out columns are few, and so a noisy measure.
  // With this much less than allowed in the fitted columns, they have nothing more to tell.
  static constexpr double kOverfitted = 1e4;
  // Another component of a chosen point costs the tile loops nothing, so it may be 8 times smaller.
  static constexpr double kFavour = 64;
  // A far field is rough if so many pivots leave this much of its square.
  static constexpr int kTellingPivots = 64;
  static constexpr double kHardlyLess = 0.7;
  static constexpr int kLoads = kOnGpu ? kColumnUnit : 1;  // That overlap.

  template <class Visit>
  static void for_own_rows(const Trial& trial, const Visit& visit) {
    for (int first = Team::rank() * kSideBySide; first < trial.pitch;
         first += Team::size * kSideBySide) {
      visit(first);
    }
  }

  // Steps take turns with two sets of places, so one meeting is enough for each.
  Residual shared(Index index, int step, Residual own) const {
    if constexpr (!kOnGpu) return own;
    const double priority =
        Warp::fold(own.priority, [](double a, double b) { return ::fmax(a, b); });
    const int row = Warp::fold(own.priority == priority ? own.row : 0x7fffffff, smaller);
    own = {Warp::sum(own.fitted), Warp::sum(own.held_out), priority,
           Warp::sum(own.row == row ? own.length : 0), row};
    Residual* places = residuals + index * kResidualsEach + Index{step % 2} * kMostWarps;
    if (Warp::rank() == 0) places[Team::rank() / Warp::size] = own;
    Team::meet();
    Residual all = places[0];
    for (int warp = 1; warp < kMostWarps; ++warp) all.add(places[warp]);
    return all;
  }

  template <class S, bool Eliminates>
  Residual sweep(const Trial& trial, const Residual& pivot, int step) const {
    S* sketch = static_cast<S*>(batch.sketches) + trial.sketch;
    double* urgency = batch.urgency + trial.first_row;
    bool* chosen = batch.chosen + trial.first_row;
    const Index pitch = trial.pitch;
    Residual found{0, 0, 0, 0, 0x7fffffff};
    for_own_rows(trial, [&](int first) {
      for (int i = first; Eliminates && i < first + kSideBySide; ++i) {
        if (i / batch.components == pivot.row / batch.components) chosen[i] = true;
        if (i == pivot.row) urgency[i] = 0;
      }
      if (kOnGpu && urgency[first] == 0) return;
      S* own = sketch + first;
      const S* lead = sketch + pivot.row;
      Vector<S, kSideBySide> factors{};
      for (int e = kHeldOut; Eliminates && e < trial.sampled(); e += kLoads) {
        PAIRMAT_UNROLL
        for (int k = 0; k < kLoads * kSideBySide; ++k) {
          const Index at = (e + k / kSideBySide) * pitch;
          factors[k % kSideBySide] += own[at + k % kSideBySide] * conj(lead[at]);
        }
      }
      for (int l = 0; Eliminates && l < kSideBySide; ++l) {
        factors[l] = urgency[first + l] == 0 ? S(0) : factors[l] * (1 / pivot.length);
      }
      const auto held_out = subtract<S, Eliminates>(own, lead, pitch, {0, kHeldOut}, factors);
      const auto fitted =
          subtract<S, Eliminates>(own, lead, pitch, {kHeldOut, trial.sampled()}, factors);
      if constexpr (Eliminates) {
        subtract<S, true>(own, lead, pitch, {trial.sampled(), trial.sampled() + step}, factors);
        for (int l = 0; l < kSideBySide; ++l)
          own[(trial.sampled() + step) * pitch + l] = factors[l];
      }
      for (int l = 0; l < kSideBySide; ++l) {
        const double mass = urgency[first + l];
        if (mass == 0) continue;
        found.add({mass * fitted[l], mass * held_out[l],
                   mass * fitted[l] * (chosen[first + l] ? kFavour : 1), fitted[l], first + l});
      }
    });
    return found;
  }

  // Returns the squared lengths of what is left. It may run on into columns that hold zeros.
  template <class S, bool Eliminates>
  static Vector<double, kSideBySide> subtract(S* own, const S* lead, Index pitch, Range columns,
                                              const Vector<S, kSideBySide>& factors) {
    Vector<double, kSideBySide> lengths{};
    for (int e = columns.begin; e < columns.end; e += kLoads) {
      const auto leading = make_vector<kLoads>([&](int k) { return lead[(e + k) * pitch]; });
      const auto left = make_vector<kLoads * kSideBySide>([&](int k) {
        const S value = own[(e + k / kSideBySide) * pitch + k % kSideBySide];
        return Eliminates ? value - factors[k % kSideBySide] * leading[k / kSideBySide] : value;
      });
      PAIRMAT_UNROLL
      for (int k = 0; k < kLoads * kSideBySide; ++k) {
        if (Eliminates) own[(e + k / kSideBySide) * pitch + k % kSideBySide] = left[k];
        lengths[k % kSideBySide] += squared_modulus(left[k]);
      }
    }
    return lengths;
  }
};

// An index is a trial. Where none of its candidates is left out, its sketch is not read.
struct WriteBasis {
  using Team = pairmat::Team<128>;
  static constexpr const char* name = "write_basis";
  static constexpr int cpu_task = 4;

  Batch batch;
  const BoxBasis* bases;  // For each trial. Without an order, it is to be tried again.

  template <class S>
  void run(Index index) const {
    const Trial trial = batch.trials[index];
    const BoxBasis basis = bases[index];
    if (basis.order == nullptr) return;
    const int components = batch.components;
    int* order = const_cast<int*>(basis.order);
    for (int i = 0, kept = 0, rest = basis.kept; Team::rank() == 0 && i < trial.candidates; ++i) {
      const bool keeps =
          basis.kept == trial.candidates || batch.chosen[trial.first_row + Index{i} * components];
      order[keeps ? kept++ : rest++] = i;
    }
    Team::meet();
    const int width = basis.kept * components;
    const int rest = (trial.candidates - basis.kept) * components;
    auto* weights = static_cast<S*>(const_cast<void*>(basis.weights));
    const S* found =
        static_cast<const S*>(batch.sketches) + trial.sketch + Index{trial.sampled()} * trial.pitch;
    for (int p = Team::rank(); rest > 0 && p < batch.outcomes[index].pivots; p += Team::size) {
      const int row = batch.pivots[trial.first_row + p];
      const int place =
          partition_point({0, basis.kept}, [&](int k) { return order[k] < row / components; });
      for (int j = 0; j < rest; ++j) {
        weights[Index{j} * width + place * components + row % components] =
            found[Index{p} * trial.pitch + order[basis.kept + j / components] * components +
                  j % components];
      }
    }
    Team::meet();
    const double* masses = batch.masses + trial.first_candidate;
    for (int k = Team::rank(); k < basis.kept; k += Team::size) {
      double added = 0;
      for (int j = 0; j < rest; ++j) {
        for (int c = 0; c < components; ++c) {
          added += masses[order[basis.kept + j / components]] *
                   squared_modulus(weights[Index{j} * width + k * components + c]);
        }
      }
      const_cast<int*>(basis.points)[k] = batch.points[trial.first_candidate + order[k]];
      const_cast<double*>(basis.masses)[k] = masses[order[k]] + added / components;
    }
  }
};

// An index is a box.
struct CollectSkeletons {
  using Team = Warp;
  static constexpr const char* name = "collect_skeletons";
  static constexpr int cpu_task = 256;

  const BoxBasis* bases;
  int* points;

  template <class S>
  void run(Index id) const {
    const BoxBasis& basis = bases[id];
    for (int k = Team::rank(); k < basis.kept; k += Team::size)
      points[basis.first + k] = basis.points[k];
  }
};

}  // namespace pairmat::skeleton
