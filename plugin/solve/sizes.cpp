#include "plugin/solve/sizes.hpp"

#include <algorithm>

#include "tiles/solve/landmark_stages.hpp"

namespace pairmat::solving {
namespace {

// A large system's iterations are likely to use a tree, with a share of its set-up.
double cheapest_product(const Problem& problem, const Costs& costs, double product) {
  constexpr double kUsualTolerance = 1e-8;
  if (!may_use_a_tree(problem)) return product;
  return std::min(product, costs.tree_product(kUsualTolerance) +
                               costs.operator_set_up(kUsualTolerance) / kUsualProducts);
}

}  // namespace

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
  constexpr int kLeastNeighbours = 15;
  const int components = problem.kernel.rows();
  const auto sized = [&](int unknowns, int panels) {
    return costs.fitted(
        {std::max(unknowns / components - 1, kLeastNeighbours), panels * (kPanel / components)});
  };
  const int large = components > 1 ? 96 : 64;
  std::vector<InverseSize> ladder{sized(32, 1), sized(large, 1), sized(large, 8), sized(large, 32),
                                  sized(large, 128)};
  const auto extra_products = [&](int rung) {
    return (costs.inverse_set_up(ladder[rung]) - costs.inverse_set_up(ladder[rung - 1])) /
           cheapest_product(problem, costs, product);
  };
  // More neighbours nearly always save some products, and more landmarks only for a smooth kernel.
  const int first = extra_products(1) > 3 ? 0 : extra_products(2) > 1.5 ? 1 : 2;
  if (first == 0) ladder.erase(ladder.begin() + 1);
  ladder.erase(ladder.begin(), ladder.begin() + first);
  ladder.erase(std::unique(ladder.begin(), ladder.end()), ladder.end());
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
  return method.report().tree ? costs.tree_product(problem.accuracy.tolerance)
                              : costs.exact_product(problem.single);
}

}  // namespace pairmat::solving
