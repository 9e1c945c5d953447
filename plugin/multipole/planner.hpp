// From a tolerance to a tree and tables that are seen to keep it.
#pragma once

#include <variant>

#include "plugin/multipole/pass.hpp"
#include "plugin/multipole/row_check.hpp"

namespace pairmat {

// Its parts refer to each other, so it stays where it is made.
struct MultipolePlan {
  Setting setting;
  std::shared_ptr<const Tree> tree = {};
  Survey survey = {};
  FarField field = {};
  std::shared_ptr<const KernelInstance> in_single = {};  // Null: all is in double precision.
  std::unique_ptr<Pass> first_pass = {};                 // Of the default kind.
  PassVectors first_vectors = {};
  std::optional<Rule> rule = {};
  double typical_row = 0;
  double measured_error = 0;
  double share = 0;  // Of the tolerance, that the far field was planned for.
};

// Why the sum is better done exactly, as a clause.
using Refusal = std::string;

// `earlier` is the plan for other points or parameters, or null.
std::variant<std::unique_ptr<MultipolePlan>, Refusal> plan_multipole(const Problem& problem,
                                                                     Device& device, Queue& queue,
                                                                     const MultipolePlan* earlier);

}  // namespace pairmat
