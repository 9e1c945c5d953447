// Walks a tree to list what each box meets through the tile loops. All else meets by translation.
#pragma once

#include "tiles/tree/list_arguments.hpp"
#include "tiles/tree/tree_stages.hpp"

namespace pairmat {

// Counts one box's tasks and spans or, once they have places, writes them.
template <int D, bool Writes>
class Lister {
 public:
  Lister(const ListingArguments& a, int id)
      : a_(a), boxes_(a.tree.boxes), id_(id), box_(boxes_[id]) {}

  void run() {
    const ProxySets& own = proxies(id_);
    unsigned duties = (rows(box_).size() > 0 ? kHasRows : 0) |
                      (columns(box_).size() > 0 ? kHasColumns : 0) |
                      (box_.leaf ? kIsLeaf : kIsParent);
    if (box_.level >= kFirstFarLevel) duties |= meet_large_leaves();
    if (a_.own_bases && own.row_skeleton.count > 0) meet_cousins();
    if (box_.leaf) add_points(kOwnPoints, id_);
    if (box_.leaf && rows(box_).size() > 0) {
      add_proxies(kProxies, own.row_checks, id_);
      for (int n = 0; n < Tree::kNeighbours; ++n)
        descend(Tree::distinct_neighbour(a_.tree, id_, n));
    }
    if (Writes) a_.duties[id_] = static_cast<unsigned char>(duties);
    add_proxy_tasks(kOwnPoints, own.column_checks);
    add_proxy_tasks(kLargeLeaves, own.row_skeleton);
    add_proxy_tasks(kCousins, own.row_skeleton);
    add_proxy_tasks(kMirroredCousins, own.row_skeleton);
    add_proxy_tasks(kCousinEchoes, own.row_skeleton);
    add_point_tasks(kClose);
    add_point_tasks(kClear);
    add_point_tasks(kProxies);
    add_point_tasks(kMirrored);
    add_point_tasks(kEchoes);
  }

 private:
  using Tree = TreeStages<D>;

  const ProxySets& proxies(int id) const {
    return a_.proxies[a_.own_bases ? id : boxes_[id].level];
  }
  Range rows(const Box& box) const { return box.points[a_.row_side]; }
  Range columns(const Box& box) const { return box.points[1 - a_.row_side]; }
  Index& task_place(ListKind list) const { return a_.places[Index{list} * a_.boxes + id_]; }
  Index& span_place(ListKind list) const {
    return a_.places[Index{kLists + list} * a_.boxes + id_];
  }
  Index first_span(ListKind list) const {
    return span_place(list) -
           a_.places[Index{list >= kEchoes ? kLists + kEchoes : kLists} * a_.boxes];
  }

  // A leaf with fewer points than its skeleton stands for itself.
  bool has_few_columns(int id) const {
    const Box& box = boxes_[id];
    return box.leaf && columns(box).size() <= proxies(id).column_skeleton.count;
  }
  bool has_few_rows(int id) const {
    const Box& box = boxes_[id];
    return box.leaf && rows(box).size() <= proxies(id).row_skeleton.count;
  }

  unsigned meet_large_leaves() {
    const int own = rows(box_).size();
    const bool few_rows = has_few_rows(id_);
    unsigned duties = 0;
    for (int n = 0; n < Tree::kNeighbours; ++n) {
      const int id = Tree::distinct_neighbour(a_.tree, box_.parent, n);
      if (id < 0 || !boxes_[id].leaf || Tree::touch(box_, boxes_[id])) continue;
      if (own > 0 && few_rows) add_near(id, has_few_columns(id_));
      if (own > 0 && !few_rows) add_points(kLargeLeaves, id);
      if (rows(boxes_[id]).size() > 0 && !has_few_columns(id_)) duties |= kServesLeaves;
    }
    return duties | (spans_[kLargeLeaves] > 0 ? kTakesLeaves : 0);
  }

  void meet_cousins() {
    Tree::for_each_partner(a_.tree, id_, [&](int id) {
      if (boxes_[id].level != box_.level) return;
      if (a_.mirrors_cousins && id < id_) {
        add_echoes(kCousinEchoes, id, proxies(id).row_skeleton.count);
      } else {
        add_proxies(a_.mirrors_cousins ? kMirroredCousins : kCousins, proxies(id).column_skeleton,
                    id);
      }
    });
  }

  // Depth first, and back up through the parents, so that it needs no stack.
  void descend(int top) {
    for (int id = top; id >= 0;) {
      const Box& other = boxes_[id];
      const bool touches = id == top || Tree::touch(other, box_);
      if (touches && !other.leaf) {
        id = child_from(id, 0);
        continue;
      }
      if (touches || has_few_columns(id)) {
        add_near(id, touches || has_few_rows(id));
      } else if (columns(other).size() > 0) {
        add_proxies(kProxies, proxies(id).column_skeleton, id);
      }
      id = successor(id, top);
    }
  }

  int child_from(int id, int octant) const {
    for (; octant < Tree::kOctants; ++octant) {
      const int child = a_.tree.children[Index{id} * Tree::kOctants + octant];
      if (child >= 0) return child;
    }
    return -1;
  }

  int successor(int id, int top) const {
    for (; id != top; id = boxes_[id].parent) {
      const int sibling = child_from(boxes_[id].parent, Tree::octant_of(boxes_[id]) + 1);
      if (sibling >= 0) return sibling;
    }
    return -1;
  }

  // `mutual`: the other leaf has this one in its near field too.
  void add_near(int id, bool mutual) {
    const Box& other = boxes_[id];
    const int level = other.level < box_.level ? other.level : box_.level;
    bool close = true;
    bool one_place = &other == &box_;
    for (int k = 0; k < D; ++k) {
      const double margin = a_.margin * a_.tree.root.widths[k] / static_cast<double>(1 << level);
      close = close && other.lower[k] - box_.upper[k] <= margin &&
              box_.lower[k] - other.upper[k] <= margin;
      one_place = one_place && box_.lower[k] == box_.upper[k];
    }
    if (one_place) return;
    if (close || !mutual || !a_.mirrors_leaves) {
      add_points(close ? kClose : kClear, id);
    } else if (id_ < id) {
      add_points(kMirrored, id);
    } else {
      add_echoes(kEchoes, id, rows(other).size());
    }
  }

  void add_echoes(ListKind list, int id, int its_rows) {
    for (int task = 0; task * a_.mirrored_task_rows < its_rows; ++task) {
      if (Writes) a_.echoes[first_span(list) + spans_[list]] = {id_, id, task};
      columns_[list] = ++spans_[list];
    }
  }

  void add_points(ListKind list, int id) {
    const Range points = columns(boxes_[id]);
    add_span(list, points.begin, points.size(), points.begin, 1, id);
  }

  void add_proxies(ListKind list, const Proxies& set, int id) {
    add_span(list, set.first, set.count, set.values.at(id), a_.inputs, id);
  }

  void add_span(ListKind list, int first, int count, Index values, int stride, int box) {
    if (count == 0) return;
    const int start = columns_[list];
    columns_[list] += count;
    if (Writes) {
      a_.spans[first_span(list) + spans_[list]] = {values - Index{start} * stride, first - start,
                                                   columns_[list], box,
                                                   list == kProxies && !a_.own_bases};
    }
    ++spans_[list];
  }

  void add_proxy_tasks(ListKind list, const Proxies& proxies) const {
    add_tasks(list, proxies.first, spans_[list] > 0 ? proxies.count : 0, proxies.values.at(id_),
              a_.outputs);
  }

  // Two of the lists start each row's near and far sums, so they have tasks even if empty.
  void add_point_tasks(ListKind list) const {
    const bool busy = box_.leaf && (spans_[list] > 0 || list == kClose || list == kProxies);
    add_tasks(list, rows(box_).begin, busy ? rows(box_).size() : 0, rows(box_).begin, 1);
  }

  void add_tasks(ListKind list, int first_row, int count, Index output, int stride) const {
    constexpr int kUnit = 8;  // A GPU takes rows in eights.
    const bool mirrored = list == kMirrored || list == kMirroredCousins;
    const int most = list == kClose    ? a_.close_task_rows
                     : list >= kEchoes ? kChunk
                     : mirrored        ? a_.mirrored_task_rows
                                       : a_.task_rows;
    const int tasks = count == 0 ? 0 : (count + most - 1) / most;
    const Index* all_sums = a_.places + Index{kEchoedSums} * a_.boxes;
    Index& sums = a_.places[Index{kEchoedSums + (list == kMirrored ? 0 : 1)} * a_.boxes + id_];
    if (!Writes) {
      task_place(list) = tasks;
      span_place(list) = spans_[list];
      if (mirrored) sums = Index{tasks} * columns_[list];
      return;
    }
    const Index units = (count + kUnit - 1) / kUnit;
    for (int t = 0; t < tasks; ++t) {
      const int begin = static_cast<int>(units * t / tasks) * kUnit;
      const int end = t + 1 == tasks ? count : static_cast<int>(units * (t + 1) / tasks) * kUnit;
      a_.tasks[task_place(list) + t] = {first_span(list),
                                        output + Index{begin} * stride,
                                        sums - *all_sums + Index{t} * columns_[list],
                                        columns_[list],
                                        first_row + begin,
                                        end - begin,
                                        id_};
    }
  }

  const ListingArguments& a_;
  const Box* boxes_;
  int id_;
  const Box& box_;
  int spans_[kLists] = {};
  int columns_[kLists] = {};
};

template <int D>
struct ListStages {
  static void count_lists(const ListingArguments& a, Index id) {
    Lister<D, false>(a, static_cast<int>(id)).run();
  }
  static void find_firsts(const ListingArguments& a, Index count) {
    a.firsts[count] = a.places[count * a.boxes];
  }
  static void write_lists(const ListingArguments& a, Index id) {
    Lister<D, true>(a, static_cast<int>(id)).run();
  }

  // An index is an echo.
  static void find_echoes(const ListingArguments& a, Index index) {
    Echo& echo = a.echoes[index];
    const bool of_leaves = index < a.firsts[kLists + kCousinEchoes] - a.firsts[kLists + kEchoes];
    const Index list = of_leaves ? kMirrored : kMirroredCousins;
    const Task& task = a.tasks[a.places[list * a.boxes + echo.other] + echo.task];
    const Span* span = a.spans + task.first_span;
    while (span->box != echo.first) ++span;
    echo.first = task.echoes - span->point;
  }
};

}  // namespace pairmat
