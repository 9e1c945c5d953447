// What all parts of one solve share.
#pragma once

#include "plugin/solve/costs.hpp"
#include "plugin/solve/space.hpp"

namespace pairmat::solving {

struct Task {
  const pairmat_system& system;  // Checked, and with its defaults filled in.
  const Problem& problem;
  Method& method;
  Device& device;
  Queue& queue;
  Space& space;
  const Costs& costs;
  Pulse& pulse;

  // y <- alpha * op(matrix) * x + beta * y, for a matrix of A's shape.
  Product product(const Vectors& x, const Vectors& y, double alpha = 1, double beta = 0) const {
    return {space.view(x), space.view(y), alpha, beta,
            static_cast<pairmat_operation>(system.operation)};
  }
};

}  // namespace pairmat::solving
