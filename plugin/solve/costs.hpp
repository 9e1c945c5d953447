// What the parts of a solve cost, in seconds on a typical machine of the device's kind. It goes by
// the problem alone, so that no choice depends on timing, threads or free memory.
#pragma once

#include "plugin/solve/inverse.hpp"

namespace pairmat::solving {

inline constexpr double kUsualProducts = 12;  // Of a solve with a preconditioner.

// As a stand-in. An operator with a tolerance has been offered it already.
bool may_use_a_tree(const Problem& problem);

class Costs {
 public:
  // For `columns` right-hand sides.
  Costs(const Problem& problem, Device& device, Index columns);

  double exact_product(bool single) const;
  double tree_product(double tolerance) const;
  // Of an operator on the same points. With a tolerance, that includes working out its tables.
  double operator_set_up(double tolerance) const;
  // All but the product and the preconditioner.
  double krylov_step() const;
  double inverse_set_up(InverseSize size) const;
  double inverse_product(InverseSize size) const;

  // The nearest size that the points, a block of threads and the device's memory allow.
  InverseSize fitted(InverseSize size) const;
  // The same, but for the memory.
  InverseSize possible(InverseSize size) const;

 private:
  double pair(bool single) const;

  const Problem& problem_;
  const DeviceFacts& device_;
  double columns_;
  double points_;
  double components_;
  double parts_;
  double sides_;
  double operations_;  // In a pair.
};

}  // namespace pairmat::solving
