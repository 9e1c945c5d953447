// Carries vectors between the candidates of a level's boxes and their skeletons.
#pragma once

#include "tiles/skeleton/arguments.hpp"

namespace pairmat::skeleton {

struct Interpolation {
  const Box* boxes;
  const BoxBasis* bases;
  ListValues points;
  ListValues skeletons;
  Range level;
  int components;
};

// One vector on one box. An index is a box of the level, for each vector.
template <class S>
struct BoxVector {
  BoxVector(const Interpolation& a, Index index)
      : id(a.level.begin + static_cast<int>(index % a.level.size())),
        basis(a.bases[id]),
        width(basis.kept * a.components),
        rest((basis.candidates - basis.kept) * a.components),
        weights(static_cast<const S*>(basis.weights)),
        kept(reinterpret_cast<S*>(start(a.skeletons, index / a.level.size(), basis.first))),
        values_(a.boxes[id].leaf ? a.points : a.skeletons),
        first_(start(values_, index / a.level.size(), basis.first_candidate)),
        components_(a.components) {}

  // These count the candidates' components in the basis's order.
  S load(int k) const {
    const double* value = at(k);
    return narrowed<S>({value[0], is_complex<S> ? value[values_.part] : 0});
  }

  void add(int k, S term) const {
    double* value = at(k);
    value[0] += real(term);
    if constexpr (is_complex<S>) value[values_.part] += imag(term);
  }

  int id;
  BoxBasis basis;
  int width;
  int rest;
  const S* weights;
  S* kept;

 private:
  static double* start(const ListValues& values, Index vector, Index first) {
    return static_cast<double*>(values.data) + vector * values.vector + first * values.point;
  }

  double* at(int k) const {
    if (components_ == 1) return first_ + basis.order[k] * values_.point;
    return first_ + basis.order[k / components_] * values_.point +
           k % components_ * values_.component;
  }

  ListValues values_;
  double* first_;
  int components_;
};

struct Upward {
  using Team = pairmat::Team<128>;
  static constexpr const char* name = "upward";
  static constexpr int cpu_task = 4;
  static constexpr bool is_dense = true;

  Interpolation arguments;

  template <class S>
  void run(Index index) const {
    const BoxVector<S> box(arguments, index);
    for (int k = Team::rank(); k < box.width; k += Team::size) box.kept[k] = box.load(k);
    // In batches, so that a GPU's loads overlap, and the CPU stores a sum once for several terms.
    constexpr int kBatch = 8;
    for (int first = 0; first < box.rest; first += kBatch) {
      const auto rows =
          make_vector<kBatch>([&](int j) { return smaller(first + j, box.rest - 1); });
      const auto x = make_vector<kBatch>(
          [&](int j) { return first + j < box.rest ? box.load(box.width + rows[j]) : S(0); });
      for (int k = Team::rank(); k < box.width; k += Team::size) {
        S sum = box.kept[k];
        PAIRMAT_UNROLL
        for (int j = 0; j < kBatch; ++j) sum += box.weights[Index{rows[j]} * box.width + k] * x[j];
        box.kept[k] = sum;
      }
    }
  }
};

struct Downward {
  using Team = pairmat::Team<256>;
  static constexpr const char* name = "downward";
  static constexpr int cpu_task = 4;
  static constexpr bool is_dense = true;

  Interpolation arguments;
  const bool* wanted;

  template <class S>
  void run(Index index) const {
    const BoxVector<S> box(arguments, index);
    if (wanted != nullptr && !wanted[box.id]) return;
    for (int k = Team::rank(); k < box.width; k += Team::size) box.add(k, box.kept[k]);
    constexpr int kRun = kOnGpu ? 1 : 8;
    for (int j = Team::rank() / Warp::size; j < box.rest; j += Team::size / Warp::size) {
      const S* row = box.weights + Index{j} * box.width;
      Vector<S, kRun> sums{};
      int k = Warp::rank();
      for (; k + kRun <= box.width; k += kRun * Warp::size) {
        PAIRMAT_UNROLL
        for (int l = 0; l < kRun; ++l) sums[l] += row[k + l] * box.kept[k + l];
      }
      S sum = 0;
      for (; k < box.width; ++k) sum += row[k] * box.kept[k];
      for (int l = 0; l < kRun; ++l) sum += sums[l];
      sum = Warp::sum(sum);
      if (Warp::rank() == 0) box.add(box.width + j, sum);
    }
  }
};

}  // namespace pairmat::skeleton
