// One point's rows of the sparse factors, from the small matrix of it and its neighbours.
//
// Gaussian elimination takes the neighbours first, with pivoting, so that the matrix need not be
// definite. Substitution then gives each of the point's unknowns the combination of the earlier
// ones that clears its row, and the one that clears its column. An unknown with no usable pivot, as
// a duplicate has, is left out.
#pragma once

#include "tiles/team.hpp"

namespace pairmat::solving {

// What one block of threads may have, on cards before sm_80 and on all later ones.
constexpr int most_local_bytes(int architecture) { return (architecture < 80 ? 64 : 99) * 1024; }

// An index is a point of a batch.
struct SolveLocally {
  using Team = pairmat::Team<kBlockThreads>;
  static constexpr const char* name = "tiles";
  static constexpr int cpu_task = 4;
  static constexpr bool is_dense = true;

  const void* stack;
  const int* members;
  void* of_rows;     // Null for a symmetric matrix, whose lower triangle alone is given.
  void* of_columns;  // These three are from the batch's first point on.
  void* inverse_pivots;
  int width;
  int components;
  bool definite;  // The pivots give way to their moduli.

  // An odd pitch keeps a column on different banks, and an aligned one suits vector instructions.
  static constexpr int pitch_for(int n, bool gpu) { return gpu ? n | 1 : (n + 7) / 8 * 8; }
  static constexpr Index bytes_for(Index n, Index scalar_bytes, bool gpu) {
    return n * ((pitch_for(static_cast<int>(n), gpu) + 1) * scalar_bytes + sizeof(double) +
                sizeof(int));
  }

  template <class S>
  struct Matrix {
    S* entries;
    S* inverse_pivots;  // Zero for an unknown that is left out.
    double* scales;     // Of each column, as given.
    int* origins;       // Of each row, before the exchanges.
    int n;
    int pitch;

    S& operator()(int i, int j) const { return entries[i * pitch + j]; }
  };

  template <class S>
  void run(Index index) const {
#ifdef __CUDACC_RTC__
    extern __shared__ int4 memory[];
#else
    alignas(64) S memory[most_local_bytes(80) / sizeof(S)];
#endif
    const int n = width * components;
    const int pitch = pitch_for(n, kOnGpu);
    S* entries = reinterpret_cast<S*>(memory);
    auto* scales = reinterpret_cast<double*>(entries + n * pitch + n);
    const Matrix<S> a{entries, entries + n * pitch, scales, reinterpret_cast<int*>(scales + n), n,
                      pitch};
    fetch(a, index);
    for (int k = 0; k < n; ++k) {
      if (warp() == 0) choose_pivot(a, k);
      Team::meet();
      eliminate(a, k);
      Team::meet();
    }
    const int sides = of_rows != nullptr ? 2 : 1;
    for (int job = warp(); job < sides * components; job += kWarps) {
      substitute(a, index * components + job / sides, job % sides == 1);
    }
  }

  static constexpr int kWarps = Team::size / Warp::size;
  static int warp() { return Team::rank() / Warp::size; }

  // A missing neighbour's row and column are zero.
  template <class S>
  void fetch(const Matrix<S>& a, Index index) const {
    const S* given = static_cast<const S*>(stack) + index * a.n * a.n;
    const bool symmetric = of_rows == nullptr;
    for (int i = Team::rank(); i < a.n; i += Team::size) {
      a.origins[i] = members[index * width + i / components] < 0 ? -1 : i;
    }
    Team::meet();
    for (int i = warp(); i < a.n; i += kWarps) {
      for (int j = Warp::rank(); j < (symmetric ? i + 1 : a.n); j += Warp::size) {
        a(i, j) = a.origins[i] < 0 || a.origins[j] < 0 ? S(0) : given[i * a.n + j];
        if (symmetric) a(j, i) = a(i, j);
      }
    }
    Team::meet();
    for (int j = Team::rank(); j < a.n; j += Team::size) {
      double scale = 0;
      for (int i = 0; i < a.n; ++i) scale = magnitude(a(i, j)) > scale ? magnitude(a(i, j)) : scale;
      a.scales[j] = scale;
      a.origins[j] = j;
    }
    Team::meet();
  }

  // Brings the pivot to the diagonal, and leaves the multipliers below it.
  template <class S>
  void choose_pivot(const Matrix<S>& a, int k) const {
    constexpr double kNegligible = 1e-14;
    constexpr unsigned kRowBits = 255;
    // The diagonal is kept unless another entry is 16 times larger, which spares most exchanges.
    constexpr unsigned kPreference = 4 << 20;
    unsigned best = 0;
    for (int i = k + Warp::rank(); i < a.n - components; i += Warp::size) {
      const unsigned size = leading_bits(magnitude(a(i, k))) + (i == k ? kPreference : 0);
      best = ((size & ~kRowBits) | i) > best ? (size & ~kRowBits) | i : best;
    }
    best = Warp::fold(best, [](unsigned x, unsigned y) { return x < y ? y : x; });
    const int row = larger(static_cast<int>(best & kRowBits), k);
    const S pivot = a(row, k);
    const S inverse = magnitude(pivot) > kNegligible * a.scales[k] ? reciprocal(pivot) : S(0);
    Warp::meet();
    if (row != k && magnitude(inverse) != 0) {
      for (int j = Warp::rank(); j < a.n; j += Warp::size) exchange(a(k, j), a(row, j));
      if (Warp::rank() == 0) exchange(a.origins[k], a.origins[row]);
      Warp::meet();
    }
    if (Warp::rank() == 0) a.inverse_pivots[k] = inverse;
    for (int i = k + 1 + Warp::rank(); i < a.n; i += Warp::size) a(i, k) *= inverse;
  }

  template <class T>
  static void exchange(T& x, T& y) {
    const T kept = x;
    x = y;
    y = kept;
  }

  template <class S>
  static void eliminate(const Matrix<S>& a, int k) {
    constexpr int kRows =
        4;  // They share the load of the pivot's row, and their own loads overlap.
    int i = k + 1 + warp() * kRows;
    for (; i + kRows <= a.n; i += kWarps * kRows) subtract_rows<kRows>(a, k, i);
    for (; i < a.n; ++i) subtract_rows<1>(a, k, i);
  }

  template <int Rows, class S>
  static void subtract_rows(const Matrix<S>& a, int k, int first) {
    const auto factors = make_vector<Rows>([&](int i) { return -a(first + i, k); });
#if !defined(__CUDACC_RTC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (int j = k + 1 + Warp::rank(); j < a.n; j += Warp::size) {
      const S above = a(k, j);
      auto sums = make_vector<Rows>([&](int i) { return a(first + i, j); });
      for (int i = 0; i < Rows; ++i) {
        add_product(sums[i], factors[i], above);
        a(first + i, j) = sums[i];
      }
    }
  }

  // In a warp's registers, since the point's other unknowns need the matrix as it is.
  template <class S>
  void substitute(const Matrix<S>& a, Index unknown, bool for_row) const {
    constexpr int kOwn = 128 / Warp::size;
    const int own = a.n - components + static_cast<int>(unknown % components);
    const auto entry = [&](int i, int j) { return for_row ? a(j, i) : a(i, j); };
    const int held = kOnGpu ? kOwn : a.n;
    S x[kOwn];
    for (int slot = 0; slot < held; ++slot) {
      const int i = slot * Warp::size + Warp::rank();
      x[slot] = i < own ? -entry(i, own) : S(i == own ? 1 : 0);
    }
    for (int last = held - 1; last >= 0; --last) {
      for (int lane = smaller(Warp::size, own - last * Warp::size) - 1; lane >= 0; --lane) {
        const int k = last * Warp::size + lane;
        const S known = Warp::from(lane, x[last]) * (for_row ? S(1) : a.inverse_pivots[k]);
        for (int slot = 0; slot <= last; ++slot) {
          const int i = slot * Warp::size + Warp::rank();
          if (i <= k) x[slot] = i == k ? known : x[slot] - entry(i, k) * known;
        }
      }
    }
    S* factor = static_cast<S*>(for_row ? of_rows : of_columns) + unknown * a.n;
    for (int slot = 0; slot < held; ++slot) {
      const int i = slot * Warp::size + Warp::rank();
      if (i < a.n) factor[for_row ? a.origins[i] : i] = x[slot];
    }
    if (for_row || Warp::rank() != 0) return;
    const S inverse = definite ? S(modulus(a.inverse_pivots[own])) : a.inverse_pivots[own];
    static_cast<S*>(inverse_pivots)[unknown] =
        magnitude(inverse) != 0 ? inverse : S(a.scales[own] > 0 ? 1 / a.scales[own] : 1);
  }
};

}  // namespace pairmat::solving
