#include "plugin/solve/sizes.hpp"

#include "tiles/solve/landmark_stages.hpp"

namespace pairmat::solving {

bool can_precondition(const Problem& problem) {
  return problem.kernel.rows() == problem.kernel.columns() && problem.rows() == problem.columns();
}

void require_preconditionable(const Problem& problem) {
  if (can_precondition(problem)) return;
  throw Fault(Cause::input,
              "a preconditioner needs a square A of square blocks, but A is {} x {} with blocks of "
              "{} x {}",
              problem.rows(), problem.columns(), problem.kernel.rows(), problem.kernel.columns());
}

std::vector<InverseSize> ladder_of_sizes(const Problem& problem, const Costs& costs,
                                         double product) {
  const int components = problem.kernel.rows();
  const auto sized = [&](int unknowns, int panels) {
    return costs.fitted({std::max(unknowns / components - 1, 15), panels * (kPanel / components)});
  };
  // The first takes the larger local systems only if they cost under two products more.
  const InverseSize small = sized(32, 1);
  const InverseSize large = sized(64, 1);
  const bool cheap = costs.inverse_set_up(large) - costs.inverse_set_up(small) < 2 * product;
  std::vector<InverseSize> ladder{cheap ? large : small};
  for (const int panels : {8, 32, 128}) {
    const InverseSize size = sized(components > 1 ? 96 : 64, panels);
    if (size != ladder.back()) ladder.push_back(size);
  }
  return ladder;
}

InverseSize size_for(const pairmat_preconditioner_options& options, const Problem& problem,
                     const Costs& costs, double product) {
  constexpr double kProductsToSpend = 50;  // Such an object usually serves several solves.
  const std::vector<InverseSize> ladder = ladder_of_sizes(problem, costs, product);
  InverseSize size = ladder[0];
  for (const InverseSize& larger : ladder) {
    if (costs.inverse_set_up(larger) < kProductsToSpend * (product + costs.krylov_step()))
      size = larger;
  }
  if (options.neighbours != 0) size.neighbours = options.neighbours;
  if (options.landmarks != 0) size.landmarks = std::max(options.landmarks, 0);
  return costs.possible(size);
}

double product_cost(const Problem& problem, const Method& method, const Costs& costs) {
  return method.report().multipole ? costs.multipole_product(problem.accuracy.tolerance)
                                   : costs.exact_product(problem.single);
}

}  // namespace pairmat::solving
