// Grows a k-d tree of equal halves, in any dimension. Node 2^l + j, of level l, holds the j-th of
// 2^l equal runs of the points.
#pragma once

#include "tiles/team.hpp"

namespace pairmat::solving {

using SortKey = unsigned long;

struct HalvingTree {
  const double* coordinates;  // Point by point.
  double* boxes;              // For each node, the lower and then the upper corner.
  int* ranks;                 // Of each point in the order of elimination.
  int* least_ranks;           // Of each node's points.
  int count;
  int dimension;
  int depth;

  constexpr int first_point(int level, Index run) const {
    return static_cast<int>(run * count >> level);
  }
  constexpr Index run_of(int level, Index point) const {
    return (((point + 1) << level) - 1) / count;
  }
};

// An index is a number of the sequence 0, 1, 2, ...
struct CountUp {
  using Team = Thread;
  static constexpr const char* name = "count_up";
  static constexpr int cpu_task = 1 << 16;

  int* numbers;

  template <class S>
  void run(Index index) const {
    numbers[index] = static_cast<int>(index);
  }
};

struct Cut {
  double origin;  // Keys are taken from here, so that they resolve a node however small it is.
  int axis;
};

// The widest axis of a sample of a node's points. An index is a node of one level.
struct ChooseCut {
  using Team = Warp;
  static constexpr const char* name = "choose_cut";
  static constexpr int cpu_task = 256;
  static constexpr int kSample = 32;

  HalvingTree tree;  // With the input's coordinates.
  const int* order;
  const double* axis_scales;
  Cut* cuts;
  int level;

  template <class S>
  void run(Index index) const {
    const Index first = tree.first_point(level, index);
    const Index size = tree.first_point(level, index + 1) - first;
    const auto sampled = [&](int k, int axis) {
      return tree.coordinates[Index{order[first + k * size / kSample]} * tree.dimension + axis];
    };
    double widest = -1;
    int chosen = 0;
    for (int axis = 0; axis < tree.dimension; ++axis) {
      double low = sampled(Team::rank(), axis);
      double high = low;
      for (int k = Team::rank() + Team::size; k < kSample; k += Team::size) {
        const double x = sampled(k, axis);
        low = x < low ? x : low;
        high = x > high ? x : high;
      }
      const auto most = [](double a, double b) { return a < b ? b : a; };
      const double width = (Team::fold(high, most) + Team::fold(-low, most)) * axis_scales[axis];
      if (width > widest) chosen = axis;
      widest = most(width, widest);
    }
    if (Team::rank() == 0) cuts[index] = {sampled(kSample / 2, chosen), chosen};
  }
};

// Sorting by these keys halves each node of a level. An index is a point.
struct CutKeys {
  using Team = Thread;
  static constexpr const char* name = "cut_keys";
  static constexpr int cpu_task = 16384;
  static constexpr int kBits = 20;  // A sign, an exponent and eight more.

  HalvingTree tree;  // With the input's coordinates.
  const int* order;
  const Cut* cuts;
  SortKey* keys;
  int level;

  template <class S>
  void run(Index index) const {
    constexpr SortKey kMiddle = SortKey{1} << (kBits - 1);
    const Index node = tree.run_of(level, index);
    const Cut cut = cuts[node];
    const double x = tree.coordinates[Index{order[index]} * tree.dimension + cut.axis] - cut.origin;
    const SortKey size = leading_bits(::fabs(x)) >> (32 - kBits);
    keys[index] =
        static_cast<SortKey>(node) << kBits | (x < 0 ? kMiddle - 1 - size : kMiddle + size);
  }
};

// Scales a point into the tree's order. Its first rank, its place with the bits reversed, spreads
// the early points evenly among the nodes. An index is a point.
struct Arrange {
  using Team = Thread;
  static constexpr const char* name = "arrange";
  static constexpr int cpu_task = 16384;

  const double* given;
  const int* order;
  const double* axis_scales;
  double* coordinates;
  int* ranks;
  int dimension;

  template <class S>
  void run(Index index) const {
    for (int k = 0; k < dimension; ++k) {
      coordinates[index * dimension + k] =
          given[Index{order[index]} * dimension + k] * axis_scales[k];
    }
    int reversed = 0;
    for (int bit = 0; bit < 30; ++bit)
      reversed = reversed << 1 | static_cast<int>(index >> bit & 1);
    ranks[index] = reversed;
  }
};

// Boxes and least ranks, from the leaves up. An index is a node of one level.
struct Enclose {
  using Team = Thread;
  static constexpr const char* name = "enclose";
  static constexpr int cpu_task = 1024;

  HalvingTree tree;
  int level;

  template <class S>
  void run(Index index) const {
    const int d = tree.dimension;
    const Index node = (Index{1} << level) + index;
    const bool leaf = level == tree.depth;
    const Index first = leaf ? tree.first_point(level, index) : 2 * node;
    const Index end = leaf ? tree.first_point(level, index + 1) : 2 * node + 2;
    const int* ranks = leaf ? tree.ranks : tree.least_ranks;
    int least = ranks[first];
    for (Index k = first + 1; k < end; ++k) least = smaller(least, ranks[k]);
    tree.least_ranks[node] = least;
    // A child's two corners count as two points.
    const double* points = leaf ? tree.coordinates + first * d : tree.boxes + first * 2 * d;
    for (int axis = 0; axis < d; ++axis) {
      double low = points[axis];
      double high = low;
      for (Index k = 1; k < (leaf ? end - first : 4); ++k) {
        const double x = points[k * d + axis];
        low = x < low ? x : low;
        high = x > high ? x : high;
      }
      tree.boxes[node * 2 * d + axis] = low;
      tree.boxes[(node * 2 + 1) * d + axis] = high;
    }
  }
};

}  // namespace pairmat::solving
