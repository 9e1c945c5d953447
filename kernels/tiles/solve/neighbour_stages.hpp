// Each point's nearest earlier ones, and the pattern of the sparse factors that they make.
#pragma once

#include "tiles/solve/halving_stages.hpp"

namespace pairmat::solving {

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

#define PAIRMAT_NEIGHBOUR_STAGES                \
  PAIRMAT_TEAM_STAGE(CountUp, count_up)         \
  PAIRMAT_TEAM_STAGE(ChooseCut, choose_cut)     \
  PAIRMAT_TEAM_STAGE(CutKeys, cut_keys)         \
  PAIRMAT_TEAM_STAGE(Arrange, arrange)          \
  PAIRMAT_TEAM_STAGE(Enclose, enclose)          \
  PAIRMAT_TEAM_STAGE(FindNearest, find_nearest) \
  PAIRMAT_TEAM_STAGE(SpacingKeys, spacing_keys) \
  PAIRMAT_TEAM_STAGE(Invert, invert)            \
  PAIRMAT_TEAM_STAGE(ListMembers, list_members) \
  PAIRMAT_TEAM_STAGE(FindColumns, find_columns)
