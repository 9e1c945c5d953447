// A k-d tree of equal halves, in any dimension, and the search for each point's nearest earlier
// ones. Node 2^l + j, of level l, holds the j-th of 2^l equal runs of the points.
#pragma once

#include "tiles/solve/team.hpp"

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

// The nearest points of lower rank. A key is a squared distance's leading bits and a point, and
// each of a team's threads keeps its share of the keys as a heap with the furthest on top. In many
// dimensions the search stops early, and its points are merely near. An index is a point.
struct FindNearest {
  using Team = Warp;
  static constexpr const char* name = "find_nearest";
  static constexpr int cpu_task = 128;
  static constexpr SortKey kNone = ~SortKey{0};

  HalvingTree tree;
  SortKey* keys;
  int wanted;
  int pitch;
  int most_candidates;

  static bool is_none(SortKey key) { return key >> 32 == kNone >> 32; }

  template <class S>
  void run(Index index) const {
    const auto most = [](SortKey a, SortKey b) { return a < b ? b : a; };
    const auto least = [](SortKey a, SortKey b) { return a < b ? a : b; };
    // The heaps are interleaved. Their blanks differ, so that the furthest key has one owner.
    SortKey* heap = keys + index * pitch + Team::rank();
    const int length = wanted - Team::rank();
    for (int k = 0; k < length; k += Team::size) heap[k] = kNone - k - Team::rank();
    SortKey top = length > 0 ? heap[0] : 0;
    SortKey furthest = kNone;

    const double* point = tree.coordinates + index * tree.dimension;
    const int rank = tree.ranks[index];
    SortKey waiting[32];  // Nodes, as keys.
    int count = 0;
    waiting[count++] = 1;
    for (int candidates = 0; count > 0 && candidates < most_candidates;) {
      SortKey next = waiting[--count];
      while (next >> 32 < furthest >> 32 && static_cast<int>(next) >> tree.depth == 0) {
        const SortKey left = to_node(point, rank, 2 * static_cast<int>(next));
        const SortKey right = to_node(point, rank, 2 * static_cast<int>(next) + 1);
        next = least(left, right);
        waiting[count++] = most(left, right);
      }
      if (next >> 32 >= furthest >> 32) continue;
      const int leaf = static_cast<int>(next) - (1 << tree.depth);
      const int end = tree.first_point(tree.depth, leaf + 1);
      for (int first = tree.first_point(tree.depth, leaf); first < end; first += Team::size) {
        const int j = first + Team::rank();
        const double* other = tree.coordinates + Index{j} * tree.dimension;
        SortKey found = j < end && tree.ranks[j] < rank ? to_box(point, other, other, j) : kNone;
        candidates += Team::count(found != kNone);
        while (Team::count(found < furthest) != 0) {
          const SortKey nearest = Team::fold(found, least);
          if (top == furthest) top = replace_top(heap, length, nearest);
          if (found == nearest) found = kNone;
          furthest = Team::fold(top, most);
        }
      }
    }
  }

  SortKey to_box(const double* point, const double* low, const double* high, int id) const {
    double sum = 0;
    for (int k = 0; k < tree.dimension; ++k) {
      const double x = point[k];
      const double gap = x - (x < low[k] ? low[k] : x > high[k] ? high[k] : x);
      sum += gap * gap;
    }
    return SortKey{leading_bits(sum)} << 32 | id;
  }

  SortKey to_node(const double* point, int rank, int node) const {
    const double* low = tree.boxes + Index{node} * 2 * tree.dimension;
    return tree.least_ranks[node] < rank ? to_box(point, low, low + tree.dimension, node) : kNone;
  }

  // Returns the new top.
  static SortKey replace_top(SortKey* heap, int length, SortKey key) {
    SortKey top = key;
    int at = 0;
    for (int child = Team::size; child < length; child = 2 * at + Team::size) {
      const SortKey left = heap[child];
      const SortKey right = child + Team::size < length ? heap[child + Team::size] : 0;
      if (left < key && right < key) break;
      heap[at] = left < right ? right : left;
      if (at == 0) top = heap[at];
      at = left < right ? child + Team::size : child;
    }
    heap[at] = key;
    return top;
  }
};

// Sorting by these keys puts the points that are furthest from any earlier one first. An index is
// a point.
struct SpacingKeys {
  using Team = Thread;
  static constexpr const char* name = "spacing_keys";
  static constexpr int cpu_task = 1 << 16;

  SortKey* nearest;

  template <class S>
  void run(Index index) const {
    nearest[index] = ~nearest[index] >> 32;
  }
};

// inverse[permutation[i]] = i. An index is i.
struct Invert {
  using Team = Thread;
  static constexpr const char* name = "invert";
  static constexpr int cpu_task = 1 << 16;

  const int* permutation;
  int* inverse;

  template <class S>
  void run(Index index) const {
    inverse[permutation[index]] = static_cast<int>(index);
  }
};

// Puts each point after its neighbours, and turns the heaps into keys that sort the members by
// their point. An index is a member of a point's row.
struct ListMembers {
  using Team = Thread;
  static constexpr const char* name = "list_members";
  static constexpr int cpu_task = 1 << 16;

  SortKey* heaps;
  int* members;
  int width;
  int count;

  template <class S>
  void run(Index index) const {
    const bool own = index % width + 1 == width;
    const int member = own                                  ? static_cast<int>(index / width)
                       : FindNearest::is_none(heaps[index]) ? -1
                                                            : static_cast<int>(heaps[index]);
    members[index] = member;
    heaps[index] = member < 0 ? count : member;
  }
};

// Where each column begins among the sorted keys. An index is a column, or one past the last.
struct FindColumns {
  using Team = Thread;
  static constexpr const char* name = "find_columns";
  static constexpr int cpu_task = 4096;

  const SortKey* keys;
  int* offsets;
  int count;

  template <class S>
  void run(Index index) const {
    int low = 0;
    for (int high = count; low < high;) {
      const int middle = low + (high - low) / 2;
      if (keys[middle] < static_cast<SortKey>(index)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    offsets[index] = low;
  }
};

}  // namespace pairmat::solving

#define PAIRMAT_NEIGHBOUR_STAGES                 \
  PAIRMAT_SOLVE_STAGE(CountUp, count_up)         \
  PAIRMAT_SOLVE_STAGE(ChooseCut, choose_cut)     \
  PAIRMAT_SOLVE_STAGE(CutKeys, cut_keys)         \
  PAIRMAT_SOLVE_STAGE(Arrange, arrange)          \
  PAIRMAT_SOLVE_STAGE(Enclose, enclose)          \
  PAIRMAT_SOLVE_STAGE(FindNearest, find_nearest) \
  PAIRMAT_SOLVE_STAGE(SpacingKeys, spacing_keys) \
  PAIRMAT_SOLVE_STAGE(Invert, invert)            \
  PAIRMAT_SOLVE_STAGE(ListMembers, list_members) \
  PAIRMAT_SOLVE_STAGE(FindColumns, find_columns)
