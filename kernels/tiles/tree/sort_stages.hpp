// Brings points into the order of their Morton keys, and finds those that coincide.
#pragma once

#include "tiles/platform.hpp"
#include "tiles/strided.hpp"
#include "tiles/tree/arguments.hpp"

namespace pairmat {

template <int D>
struct SortStages {
  // An index is a run of points. A NaN counts as infinitely far.
  static void find_extent(const ExtentArguments& a, Index run) {
    const long long infinite_bits = 0x7ff0000000000000;
    const auto infinity = object_from<double>(&infinite_bits);
    const Index end = (run + 1) * kExtentRun < a.count ? (run + 1) * kExtentRun : a.count;
    for (int e = 0; e < 2 * D; ++e) {
      double highest = -infinity;
      for (Index i = run * kExtentRun; i < end; ++i) {
        const double x = load(a.given, i, e / 2).re * (e % 2 == 0 ? 1 : -1);
        highest = x <= highest ? highest : x == x ? x : infinity;
      }
      raise_to(a.highest + e, in_order(object_from<long long>(&highest)));
    }
  }

  static void make_keys(const KeyArguments& a, Index i) {
    if (a.fresh) a.order[i] = static_cast<int>(i);
    const auto point = make_vector<D>([&](int k) { return load(a.given, a.order[i], k).re; });
    a.keys[i] = a.axis < 0 ? morton_key(a.root, point.items)
                           : bits_of(load(a.given, a.order[i], a.axis).re);
  }

  static void gather(const GatherArguments& a, Index i) {
    for (int k = 0; k < a.width; ++k) a.fields[k * a.stride + i] = load(a.given, a.order[i], k).re;
  }

  static void locate(const LocateArguments& a, Index index) {
    const PointQuery query = a.queries[index];
    const int side = query.target ? kTargets : kSources;
    const int point = query.along_curve ? a.orders[side][query.index] : query.index;
    double* found = a.found + index * (D + 1);
    found[0] = point;
    for (int k = 0; k < D; ++k) found[k + 1] = load(a.given[side], point, k).re;
  }

  static void coincide(const CoincideArguments& a, Index index) {
    const int i = static_cast<int>(index);
    a.rank[a.order[i]] = i;
    const Key key = a.own.keys[i];
    const bool follows = i > 0 && a.own.keys[i - 1] == key;
    if (follows && compare(a.own, i, a.own, i - 1) == 0) {
      add_to(&a.found->duplicates, 1);
    } else if (follows) {
      raise_to(&a.found->tied, 1);
    }
    Range equal{i, i + 1};
    if (!a.self || follows || (i + 1 < a.own.count && a.own.keys[i + 1] == key)) {
      const auto order = [&](int j) { return compare(a.other, j, a.own, i); };
      equal.begin = partition_point({0, a.other.count}, [&](int j) { return order(j) < 0; });
      const bool any = equal.begin < a.other.count && order(equal.begin) == 0;
      equal.end = partition_point({equal.begin, any ? a.other.count : equal.begin},
                                  [&](int j) { return order(j) == 0; });
    }
    a.first[i] = equal.begin;
    a.last[i] = equal.end;
    if (equal.size() > (a.self ? 1 : 0)) raise_to(&a.found->example, i + 1);
  }

 private:
  // Adding zero makes -0 into +0.
  static Key bits_of(double x) {
    const double plain = x + 0.0;
    return object_from<Key>(&plain);
  }

  static int compare(const SortedSide& a, int i, const SortedSide& b, int j) {
    Key first = a.keys[i];
    Key second = b.keys[j];
    for (int k = 0; k < D && first == second; ++k) {
      first = bits_of(a.coordinates[k * a.stride + i]);
      second = bits_of(b.coordinates[k * b.stride + j]);
    }
    return first < second ? -1 : first == second ? 0 : 1;
  }

  // Moves bit b to place D * b, by halving the runs of bits.
  static Key spread(Key bits) {
    if constexpr (D == 2) {
      bits = (bits | bits << 16) & 0x0000ffff0000ffff;
      bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
      bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
      bits = (bits | bits << 2) & 0x3333333333333333;
      bits = (bits | bits << 1) & 0x5555555555555555;
    } else if constexpr (D == 3) {
      bits = (bits | bits << 32) & 0x001f00000000ffff;
      bits = (bits | bits << 16) & 0x001f0000ff0000ff;
      bits = (bits | bits << 8) & 0x100f00f00f00f00f;
      bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
      bits = (bits | bits << 2) & 0x1249249249249249;
    }
    return bits;
  }

  static Key morton_key(const Root& root, const double* point) {
    const Key cells = Key{1} << root.depth;
    Key key = 0;
    for (int k = 0; k < D; ++k) {
      const double fraction = (point[k] - root.origin[k]) / root.widths[k];
      const auto cell = static_cast<Key>(fraction * static_cast<double>(cells));
      key |= spread(cell < cells ? cell : cells - 1) << k;
    }
    return key;
  }
};

}  // namespace pairmat
