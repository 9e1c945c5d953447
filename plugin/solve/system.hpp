// A solve as a host asks for it, and what it is told.
#pragma once

#include "plugin/solve/preconditioner.hpp"

namespace pairmat::solving {

// The cheaper operator that iterations used.
struct StandInReport {
  double tolerance = 0;  // 0: the exact sum in single precision.
  Index products = 0;
  double setup_seconds = 0;
  pairmat_method method = PAIRMAT_EXACT;
};

// A NaN counts as the largest, and 0 as the least.
double largest_of(const std::vector<double>& residuals);

struct SolveReport {
  pairmat_outcome outcome = PAIRMAT_UNSOLVED;
  pairmat_solver solver = PAIRMAT_ANY_SOLVER;  // The last that ran.
  double rtol = 0;
  std::vector<double> residuals;  // Of each column.
  std::vector<double> history;    // One for each product.
  std::optional<double> sampled_residual;
  std::optional<InverseReport> preconditioner;  // The last, with the set-up time of all.
  std::optional<StandInReport> stand_in;
  std::size_t memory_bytes = 0;
  double seconds = 0;

  double residual() const { return largest_of(residuals); }
  // Why it did not converge, and the way out.
  std::string complaint() const;
};

// Within a turn of the operator's queue.
SolveReport solve_system(const pairmat_system& system, const Problem& problem, Method& method,
                         Device& device, Queue& queue);

}  // namespace pairmat::solving
