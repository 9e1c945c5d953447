// What each way of summing costs, in double-precision pairs of 1/r. It goes by the problem and the
// kind of device alone, so that a plan never depends on timing, threads or what is cached.
#pragma once

#include "plugin/multipole/tree.hpp"

namespace pairmat {

class CostModel {
 public:
  CostModel(const Problem& problem, bool gpu);

  // For kernels that are no power of r, which cost more for each pair and have higher ranks.
  void assume_general();
  void assume_single(bool single) { single_ = single; }

  // The mean number of points in neighbouring boxes, above which they are split.
  int leaf_size() const;

  // Whether the near field takes each pair of points once, given the numbers in a row's sum.
  bool mirrors(const Tree& tree, int fields) const;

  // Of one product.
  double exact() const;
  double least_multipole() const;
  double multipole(const Tree& tree) const;
  double multipole(const Tree& tree, double multiply_adds) const;

  // Whether products of this cost make up for the set-up.
  bool pays(double multipole) const;
  // Of a table that the products would repay.
  double affordable_rank() const;

 private:
  double pair() const;
  int fields() const;
  bool mirrors(double pairs_a_point, int fields) const;
  double list_pair(bool mirrored) const;
  double rank() const;
  double meeting_modes() const;

  const Problem& problem_;
  bool gpu_;
  bool single_ = false;
  bool general_ = false;
};

}  // namespace pairmat
