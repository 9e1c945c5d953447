// An adaptive tree over the targets and the sources, built and kept on the device.
#pragma once

#include "plugin/exact/probe.hpp"
#include "plugin/tree/root.hpp"

namespace pairmat {

class Tree {
 public:
  Tree(const Setting& setting, const GivenPoints& given, const RootChoice& root, int leaf_size);

  // Lays the points out in the tree's order, which only a tree that is kept needs.
  void arrange(const Setting& setting, const GivenPoints& given);

  const TreeStagesOn& stages() const { return stages_; }
  const RootChoice& root() const { return root_; }
  const TreeArrays& arrays() const { return arrays_; }
  const std::vector<LevelTally>& tallies() const { return tallies_; }
  double near_pairs() const { return total(&LevelTally::near_pairs); }
  double translations() const { return total(&LevelTally::translations); }
  int levels() const { return static_cast<int>(tallies_.size()); }
  int boxes() const { return first_boxes_.back(); }
  Range boxes_of(int level) const { return {first_boxes_[level], first_boxes_[level + 1]}; }

  // The rest is for an arranged tree.
  Layout& layout() const { return *layout_; }
  // A level's boxes have the same range here, but come octant by octant.
  const int* members() const { return members_.as<int>(); }
  Located locate(const Setting& setting, const GivenPoints& given,
                 const std::vector<PointQuery>& queries) const;
  // A few hundred rows of a side, spread evenly along the tree's order, and whether each box has
  // any.
  RowSample sample(int side) const;
  Buffer marks(const Setting& setting, int side, const RowSample& rows) const;
  std::size_t bytes() const;

 private:
  struct Side {
    Buffer keys;
    Buffer order;
  };

  void sort(const Setting& setting, const GivenPoints& given, int side, bool breaks_ties);
  void make_room(const Setting& setting, int boxes);
  void choose_leaves(const Setting& setting, const GivenPoints& given, Range boxes);
  void grow(const Setting& setting, const GivenPoints& given);
  void tally(const Setting& setting);
  double total(Index LevelTally::* count) const;
  void order_members(const Setting& setting);
  PointArrays gather(const Setting& setting, const GivenPoints& given, int side,
                     DeviceStore& store);
  Coincidences coincide(const Setting& setting, int side, const PointArrays& points);

  TreeStagesOn stages_;
  RootChoice root_;
  int dimension_;
  TreeArrays arrays_{};
  Side sides_[2];
  Buffer boxes_;
  Buffer children_;
  Buffer neighbours_;
  Buffer members_;
  std::vector<int> first_boxes_;
  std::vector<LevelTally> tallies_;
  std::unique_ptr<Layout> layout_;
};

}  // namespace pairmat
