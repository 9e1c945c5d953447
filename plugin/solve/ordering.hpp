// A coarse-to-fine order of the points, and each point's nearest earlier ones, found on the device.
#pragma once

#include "plugin/problem.hpp"
#include "plugin/solve/launcher.hpp"
#include "tiles/solve/neighbour_stages.hpp"

namespace pairmat::solving {

// A point's place is where the preconditioner keeps it: the coarsest first, and then the others in
// the tree's order, so that neighbours lie close in memory.
struct Neighbourhoods {
  int first_place = 0;  // Earlier ones have none, and are in none.
  int width = 1;
  Buffer members;      // For each place, its neighbours' places or -1, and then its own.
  Buffer memberships;  // Indices into the members, sorted by the place that they hold,
  Buffer offsets;      // and where each place's begin.
};

class Ordering {
 public:
  // `front` points take the first places.
  Ordering(const Problem& problem, Device& device, Queue& queue, int front);

  // From places to the input's points.
  const Buffer& order() const { return order_; }
  // 0, 1, 2, ... for each point.
  const Buffer& all_places() const { return all_places_; }

  Neighbourhoods neighbourhoods(int first_place, int neighbours) const;

 private:
  template <class T>
  Buffer reserve(Index count) const {
    return launch_.device.allocate(count * sizeof(T));
  }
  Buffer counted(Index count) const;
  Buffer grow_tree(const Problem& problem);
  void enclose() const;
  Buffer find_nearest(int wanted, int least_rank) const;

  Launcher launch_;
  HalvingTree tree_{};
  Buffer coordinates_;
  Buffer boxes_;
  Buffer ranks_;
  Buffer least_ranks_;
  Buffer points_;  // From places to the tree's order,
  Buffer places_;  // and back.
  Buffer order_;
  Buffer all_places_;
};

}  // namespace pairmat::solving
