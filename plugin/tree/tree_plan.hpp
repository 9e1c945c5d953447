// A tree and a far field that are seen to keep a tolerance.
#pragma once

#include <variant>

#include "plugin/tree/pass.hpp"

namespace pairmat {

// Its parts refer to each other, so it stays where it is made.
struct TreePlan {
  // It shares the kernel of `earlier`, the plan for other points or parameters, if it can.
  TreePlan(const Problem& problem, Device& device, Queue& queue, const TreePlan* earlier);
  TreePlan(const TreePlan&) = delete;
  TreePlan& operator=(const TreePlan&) = delete;
  virtual ~TreePlan() = default;

  virtual pairmat_method method() const = 0;
  virtual std::unique_ptr<Pass> make_pass(const PassKind& kind) const = 0;
  virtual int largest_rank() const = 0;
  virtual bool stores_blocks() const { return false; }
  virtual std::size_t bytes() const { return tree->bytes(); }

  Setting setting;
  std::shared_ptr<const Tree> tree;
  std::shared_ptr<const KernelInstance> in_single;  // Null: all is in double precision.
  std::unique_ptr<Pass> first_pass;                 // Of the default kind.
  PassVectors first_vectors;
  std::optional<Rule> rule;
  double typical_row = 0;
  double measured_error = 0;
  double share = 0;  // Of the tolerance, that the far field was planned for.
};

// Why the sum is better done another way, as a clause.
using Refusal = std::string;
using PlanOutcome = std::variant<std::unique_ptr<TreePlan>, Refusal>;

}  // namespace pairmat
