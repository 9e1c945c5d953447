// Compresses a batch of boxes at once: samples their far fields, sums the sketches, and pivots.
#pragma once

#include <span>

#include "plugin/devices/launcher.hpp"
#include "plugin/tree/list_loops.hpp"
#include "plugin/tree/tree.hpp"
#include "tiles/skeleton/arguments.hpp"

namespace pairmat::skeleton {

Launcher launcher_for(const Setting& setting);

// Some of a side's points, by their places in the tree's order.
PointArrays gather_points(const Setting& setting, const Tree& tree, int side, const int* places,
                          int count, DeviceStore& store);

// With no fitted columns, the box keeps all its candidates.
struct Request {
  int box;
  int candidates;
  int fitted;
  double allowed;
};

class Trials {
 public:
  // `bases` is on the device, and holds those of the levels below.
  Trials(const Setting& setting, const Tree& tree, int side, const BoxBasis* bases);

  // Boxes whose points of the other side are far from this one, but not from its parent.
  Index partners_of(int box) const { return places_[box + 1] - places_[box]; }
  // Takes as many requests as fit a batch, at least one, and returns an outcome for each.
  std::vector<Outcome> run(std::span<const Request> requests);
  // For the last batch. Those with no order are skipped.
  void write(const std::vector<BoxBasis>& bases);

 private:
  struct Sizes {
    Index numbers = 0;
    Index rows = 0;
    Index samples = 0;
    Index tasks = 0;
    int candidates = 0;
  };

  Trial trial_for(const Request& request, Sizes& sizes) const;
  void list_partners();
  void find_outliers();
  void sum_sketches(const Sizes& sizes, Index count);

  const Setting& setting_;
  const Tree& tree_;
  int side_;
  const BoxBasis* bases_;
  Launcher launch_;
  ListLoop loop_;
  int samples_a_column_;
  Buffer device_places_;
  std::vector<Index> places_;
  Buffer partners_;
  Buffer outliers_;
  Buffer sketches_;  // Kept from batch to batch, since it is large.
  std::optional<DeviceStore> scratch_;
  Batch batch_{};
};

}  // namespace pairmat::skeleton
