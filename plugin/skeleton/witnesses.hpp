// Rows of a fingerprint that are known exactly. Two trees can miss the same pairs, and so agree.
#pragma once

#include <map>

#include "plugin/tree/setting.hpp"
#include "plugin/tree/tree.hpp"

namespace pairmat::skeleton {

class Witnesses {
 public:
  explicit Witnesses(const Setting& setting) : setting_(setting) {}

  // The outermost point of each octant. Only these reach the cloud's longest distances, and few
  // samples fall on them.
  void add_corners(const Tree& tree, const std::vector<double>& fingerprint);
  // The row where two fingerprints differ most. Larger leaves sample it less, and may hide it.
  void add_dispute(const Tree& tree, const std::vector<double>& a, const std::vector<double>& b);

  // By their places in a fingerprint.
  const std::map<Index, double>& values() const { return values_; }

 private:
  Index first_of(int side) const;
  void add(const Tree& tree, int side, const std::vector<int>& points);

  const Setting& setting_;
  std::map<Index, double> values_;
};

}  // namespace pairmat::skeleton
