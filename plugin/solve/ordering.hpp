// A coarse-to-fine order of the points, and each point's nearest earlier ones, found on the device.
#pragma once

#include "plugin/devices/launcher.hpp"
#include "plugin/problem.hpp"
#include "tiles/solve/neighbour_stages.hpp"

namespace pairmat::solving {

// Points are numbered in the tree's order, so that neighbours lie close in memory.
struct Neighbourhoods {
  int width = 1;
  Buffer members;      // For each point, its neighbours or -1, and then itself.
  Buffer memberships;  // Indices into the members, sorted by the point that they hold,
  Buffer offsets;      // and where each point's begin.
};

class Ordering {
 public:
  Ordering(const Problem& problem, Device& device, Queue& queue, Pulse& pulse);

  // From the tree's order to the input's.
  const Buffer& order() const { return order_; }
  const Buffer& coarsest_first() const { return by_rank_; }
  // 0, 1, 2, ...
  Buffer counted(Index count) const;

  Neighbourhoods neighbourhoods(int neighbours) const;

 private:
  template <class T>
  Buffer reserve(Index count) const {
    return launch_.device.allocate(count * sizeof(T));
  }
  Buffer grow_tree(const Problem& problem);
  void enclose() const;
  Buffer find_nearest(int wanted, int pitch) const;

  Launcher launch_;
  Pulse& pulse_;
  HalvingTree tree_{};
  Buffer coordinates_;
  Buffer boxes_;
  Buffer ranks_;
  Buffer least_ranks_;
  Buffer order_;
  Buffer by_rank_;
};

}  // namespace pairmat::solving
