// An adaptive tree over the targets and the sources, built and kept on the device.
#pragma once

#include "plugin/multipole/root.hpp"

namespace pairmat {

// The stages that need no kernel.
class TreeStagesOn {
 public:
  explicit TreeStagesOn(const Setting& setting);

  template <class Arguments>
  void run(const char* stage, const Arguments& arguments, Index end, Index begin = 0) const {
    queue_.launch(program_->program->stage(stage), &arguments, begin, end);
  }

 private:
  Queue& queue_;
  std::shared_ptr<const LoadedProgram> program_;
};

// The coordinates on the device, in the input's order. Targets that are the sources have none.
struct GivenPoints {
  explicit GivenPoints(const Setting& setting);

  Buffer sides[2];
};

class Tree {
 public:
  Tree(const Setting& setting, const GivenPoints& given, const RootChoice& root, int leaf_size);

  // Lays the points out in the tree's order, which only a tree that is kept needs.
  void arrange(const Setting& setting, const GivenPoints& given);

  const TreeStagesOn& stages() const { return stages_; }
  const RootChoice& root() const { return root_; }
  const TreeArrays& arrays() const { return arrays_; }
  const std::vector<LevelTally>& tallies() const { return tallies_; }
  int levels() const { return static_cast<int>(tallies_.size()); }
  int boxes() const { return first_boxes_.back(); }
  Range boxes_of(int level) const { return {first_boxes_[level], first_boxes_[level + 1]}; }

  // The rest is for an arranged tree.
  Layout& layout() const { return *layout_; }
  // A level's boxes have the same range here, but come octant by octant.
  const int* members() const { return members_.as<int>(); }
  std::size_t bytes() const;

 private:
  struct Side {
    Buffer keys;
    Buffer order;
  };

  void sort(const Setting& setting, const GivenPoints& given, int side, bool breaks_ties);
  void make_room(const Setting& setting, int boxes);
  void grow(const Setting& setting);
  void tally(const Setting& setting);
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
  Buffer member_keys_;
  Buffer members_;
  std::vector<int> first_boxes_;
  std::vector<LevelTally> tallies_;
  std::unique_ptr<Layout> layout_;
};

}  // namespace pairmat
