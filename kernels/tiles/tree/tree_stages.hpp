// Grows an adaptive tree over sorted keys, one level at a time, and counts what is in it.
#pragma once

#include "pairmat/kernel/library_maths.hpp"
#include "tiles/tree/sort_stages.hpp"

namespace pairmat {

template <int D>
struct TreeStages {
  static constexpr int kOctants = 1 << D;
  static constexpr int kNeighbours = power_of(3, D);

  static void plant(const GrowArguments& a, Index /*only*/) {
    Box box{};
    for (int side = 0; side < 2; ++side) box.points[side] = {0, a.tree.sides[side].count};
    box.parent = -1;
    settle(a.tree, box, 0);
    for (int n = 0; n < kNeighbours; ++n) a.tree.neighbours[n] = n == kNeighbours / 2 ? 0 : -1;
  }

  // An index is an octant of a parent, here and in the next stage.
  static void count_children(const GrowArguments& a, Index index) {
    const Box& parent = a.tree.boxes[a.parents.begin + index / kOctants];
    a.places[index] = !parent.leaf && size_of(a.tree, child_of(a, index)) > 0 ? 1 : 0;
  }

  static void make_children(const GrowArguments& a, Index index) {
    const bool present = a.places[index + 1] != a.places[index];
    const int id = present ? a.parents.end + static_cast<int>(a.places[index]) : -1;
    a.tree.children[Index{a.parents.begin} * kOctants + index] = id;
    if (present) settle(a.tree, child_of(a, index), id);
  }

  // An index is a neighbour of a box.
  static void link_boxes(const GrowArguments& a, Index index) {
    const Box& box = a.tree.boxes[index / kNeighbours];
    int of_parent = 0;
    int octant = 0;
    for (int k = 0, unit = 1; k < D; ++k, unit *= 3) {
      const int place = (box.cell[k] & 1) + static_cast<int>(index % kNeighbours) / unit % 3 + 1;
      of_parent += place / 2 * unit;
      octant |= (place & 1) << k;
    }
    const int above = a.tree.neighbours[Index{box.parent} * kNeighbours + of_parent];
    a.tree.neighbours[index] = above < 0 || a.tree.boxes[above].leaf
                                   ? above
                                   : a.tree.children[Index{above} * kOctants + octant];
  }

  // A leaf beside finer boxes meets each of them point by point, which costs far more than a
  // translation. So a box goes by the mean of its neighbourhood, and splits along with it.
  static void choose_leaves(const GrowArguments& a, Index id) {
    Box& box = a.tree.boxes[id];
    const double limit = a.tree.leaf_size;
    double excess = 0;
    bool spanned = false;
    for (int n = 0; n < kNeighbours; ++n) {
      const int other = a.tree.neighbours[id * kNeighbours + n];
      if (other < 0) continue;
      spanned = spanned || has_wide_points(a, a.tree.boxes[other]);
      if (a.tree.boxes[other].level == box.level) excess += load_of(a.tree.boxes[other]) - limit;
    }
    const bool small = excess <= 0 && load_of(box) <= 2 * limit;
    const bool inseparable = load_of(box) > limit && has_one_key(a.tree, box);
    box.leaf = small || spanned || inseparable || box.level == a.tree.deepest;
  }

  // An index is a point.
  static void flag_wide(const WideArguments& a, Index i) {
    a.flags[i] = a.extents[a.order[i]] > a.most ? 1 : 0;
  }

  static void bound(const GrowArguments& a, Index id) {
    Box& box = a.tree.boxes[id];
    for (int k = 0; k < D && box.leaf; ++k) {
      double lower = 0x1p1023;
      double upper = -lower;
      for (int side = a.tree.self ? kSources : kTargets; side <= kSources; ++side) {
        const double* x = a.tree.sides[side].coordinates + k * a.tree.sides[side].stride;
        for (int i = box.points[side].begin; i < box.points[side].end; ++i) {
          lower = x[i] < lower ? x[i] : lower;
          upper = x[i] > upper ? x[i] : upper;
        }
      }
      box.lower[k] = lower;
      box.upper[k] = upper;
    }
  }

  static void tally(const TallyArguments& a, Index id) {
    const Box& box = a.tree.boxes[id];
    const int octant = octant_of(box);
    LevelTally sum{};
    if (box.parent < 0) count_pairs(box, box, sum);
    for_each_nearby(a.tree, static_cast<int>(id),
                    [&](int other) { count_pairs(box, a.tree.boxes[other], sum); });
    LevelTally& total = a.tallies[box.level];
    add_to(&total.near_pairs, sum.near_pairs);
    add_to(&total.far_pairs, sum.far_pairs);
    add_to(&total.translations, sum.translations);
    for (int side = 0; side < 2; ++side) {
      const Index size = box.points[side].size();
      add_to(&total.crowding[side], size * size);
      add_to(&total.points[side], size);
    }
    add_to(&total.octants[octant], 1);
  }

  // Boxes are translated in groups, so those that a check needs come together.
  static void key_members(const MemberArguments& a, Index id) {
    const Box& box = a.tree.boxes[id];
    a.keys[id] = (box.level * kOctants + octant_of(box)) * 2 + (a.marks[id] ? 0 : 1);
    a.members[id] = static_cast<int>(id);
  }

  // An index is a box. Its partners that have points of a side are counted, and then written.
  static void list_partners(const PartnerArguments& a, Index id) {
    Index count = 0;
    for_each_partner(a.tree, static_cast<int>(id), [&](int other) {
      if (a.tree.boxes[other].points[a.side].size() == 0) return;
      if (a.partners != nullptr) a.partners[a.places[id] + count] = other;
      ++count;
    });
    if (a.partners == nullptr) a.places[id] = count;
  }

  // The children of the parent's neighbours, and those neighbours that are leaves.
  template <class Visit>
  static void for_each_nearby(const TreeArrays& tree, int id, const Visit& visit) {
    const int parent = tree.boxes[id].parent;
    for (int n = 0; n < kNeighbours && parent >= 0; ++n) {
      const int above = distinct_neighbour(tree, parent, n);
      if (above < 0) continue;
      if (tree.boxes[above].leaf) visit(above);
      for (int o = 0; o < kOctants; ++o) {
        const int other = tree.children[Index{above} * kOctants + o];
        if (other >= 0) visit(other);
      }
    }
  }

  // Those of them that do not touch the box.
  template <class Visit>
  static void for_each_partner(const TreeArrays& tree, int id, const Visit& visit) {
    for_each_nearby(tree, id, [&](int other) {
      if (!touch(tree.boxes[id], tree.boxes[other])) visit(other);
    });
  }

  static int octant_of(const Box& box) {
    int octant = 0;
    for (int k = 0; k < D; ++k) octant |= (box.cell[k] & 1) << k;
    return octant;
  }

  // A larger leaf stands in several places. All but the first give -1.
  static int distinct_neighbour(const TreeArrays& tree, int id, int n) {
    const int* neighbours = tree.neighbours + Index{id} * kNeighbours;
    if (neighbours[n] < 0 || tree.boxes[neighbours[n]].level == tree.boxes[id].level) {
      return neighbours[n];
    }
    for (int earlier = 0; earlier < n; ++earlier) {
      if (neighbours[earlier] == neighbours[n]) return -1;
    }
    return neighbours[n];
  }

  // `large` is of the same level as `small`, or above it.
  static bool touch(const Box& small, const Box& large) {
    const int finer = small.level - large.level;
    bool touching = true;
    for (int k = 0; k < D; ++k) {
      touching = touching && small.cell[k] + 1 >= large.cell[k] << finer &&
                 small.cell[k] <= (large.cell[k] + 1) << finer;
    }
    return touching;
  }

 private:
  static int size_of(const TreeArrays& tree, const Box& box) {
    return box.points[kSources].size() + (tree.self ? 0 : box.points[kTargets].size());
  }

  static bool has_wide_points(const GrowArguments& a, const Box& box) {
    bool any = false;
    for (int side = 0; side < 2; ++side) {
      const Index* before = a.wide_before[side];
      any = any ||
            (before != nullptr && before[box.points[side].end] != before[box.points[side].begin]);
    }
    return any;
  }

  // Two sides that share a box count as one of their geometric mean, or half of the larger.
  static double load_of(const Box& box) {
    const int targets = box.points[kTargets].size();
    const int sources = box.points[kSources].size();
    const double mean = sqrt(Number<double>(static_cast<double>(targets) * sources)).raw;
    return 2 * mean > larger(targets, sources) ? mean : larger(targets, sources) / 2.0;
  }

  // A larger leaf does not see this box from its side, so its pairs are counted here too.
  static void count_pairs(const Box& box, const Box& other, LevelTally& sum) {
    Index pairs = Index{box.points[kTargets].size()} * other.points[kSources].size();
    if (other.level < box.level) {
      pairs += Index{box.points[kSources].size()} * other.points[kTargets].size();
    }
    if (!touch(box, other)) {
      sum.far_pairs += pairs;
      sum.translations += pairs != 0 && other.level == box.level ? 1 : 0;
    } else if (box.leaf && other.leaf) {
      sum.near_pairs += pairs;
    }
  }

  static Box child_of(const GrowArguments& a, Index index) {
    Box child{};
    child.parent = a.parents.begin + static_cast<int>(index / kOctants);
    const Box& parent = a.tree.boxes[child.parent];
    const auto octant = static_cast<Key>(index % kOctants);
    child.level = parent.level + 1;
    for (int k = 0; k < D; ++k) child.cell[k] = 2 * parent.cell[k] + (octant >> k & 1);
    const int shift = D * (a.tree.root.depth - child.level);
    for (int side = a.tree.self ? kSources : kTargets; side <= kSources; ++side) {
      const auto first_of = [&](Key wanted) {
        return partition_point(parent.points[side], [&](int i) {
          return (a.tree.sides[side].keys[i] >> shift) % kOctants < wanted;
        });
      };
      child.points[side] = {first_of(octant), first_of(octant + 1)};
    }
    if (a.tree.self) child.points[kTargets] = child.points[kSources];
    return child;
  }

  // No subdivision would part points that share one key.
  static bool has_one_key(const TreeArrays& tree, const Box& box) {
    Key lowest = ~Key{0};
    Key highest = 0;
    for (int side = 0; side < 2; ++side) {
      if (box.points[side].size() == 0) continue;
      const Key first = tree.sides[side].keys[box.points[side].begin];
      const Key last = tree.sides[side].keys[box.points[side].end - 1];
      lowest = first < lowest ? first : lowest;
      highest = last > highest ? last : highest;
    }
    return lowest == highest;
  }

  static void settle(const TreeArrays& tree, Box box, int id) {
    const auto cells = static_cast<double>(Key{1} << box.level);
    for (int k = 0; k < D; ++k) {
      box.centre[k] = tree.root.origin[k] + (box.cell[k] + 0.5) * (tree.root.widths[k] / cells);
    }
    tree.boxes[id] = box;
  }
};

}  // namespace pairmat
