#include "plugin/solve/stand_in.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/solve/sampled_rows.hpp"

namespace pairmat::solving {
namespace {

// A product's error for a rough x, over g |x|. A tree's plan aims at the worst x.
constexpr double kSingleError = 1e-6;
constexpr double kErrorOverTolerance = 0.3;
// With a larger error, the stand-in of a definite A may not be definite.
constexpr double kHighestFloor = 0.03;
constexpr double kRestartLoss = 0.1;  // Of the iterations, for each further round.
// Single precision has its own tile loop to compile, which a short solve would never repay.
constexpr double kLeastSaving = 0.1;

struct Candidate {
  double tolerance;
  double floor;
  double product;
  double total;
};

// The cheapest first. `sensitivity` is g |A⁻¹r| / |r|.
std::vector<Candidate> candidates(const Task& task, const Outlook& outlook, double sensitivity) {
  const Costs& costs = task.costs;
  const double exact = costs.exact_product(task.problem.single);
  std::vector<Candidate> found;
  const auto consider = [&](double tolerance, double error, double product) {
    const double floor = error * sensitivity;
    if (!(floor < kHighestFloor)) return;
    const double rounds = std::max(std::ceil(std::log(outlook.reduction) / std::log(floor)), 1.0);
    const double total = costs.operator_set_up(tolerance) + (rounds - 1) * exact +
                         outlook.products * product * (1 + kRestartLoss * (rounds - 1));
    if (total + kLeastSaving < outlook.products * exact)
      found.push_back({tolerance, floor, product, total});
  };
  if (!task.problem.single) consider(0, kSingleError, costs.exact_product(true));
  // Whole powers of ten, so that similar solves find their tables cached.
  for (int digits = 2; digits <= 12 && may_use_a_tree(task.problem); ++digits) {
    const double tolerance = std::pow(10.0, -digits);
    consider(tolerance, kErrorOverTolerance * tolerance, costs.tree_product(tolerance));
  }
  std::ranges::sort(found, {}, &Candidate::total);
  return found;
}

// Null if single precision is refused, or if no tree is suitable and faster.
std::unique_ptr<Method> try_method(const Task& task, double tolerance, double products) {
  Problem problem = task.problem;
  problem.single = tolerance == 0;
  problem.accuracy = {tolerance, static_cast<Index>(products), PAIRMAT_AUTO, false};
  problem.progress = task.pulse.progress();
  try {
    if (tolerance == 0) return make_exact_method(problem, task.device, task.queue);
    std::unique_ptr<Method> method = make_planned_method(problem, task.device, task.queue);
    if (method->report().tree) return method;
    task.queue.wait();
  } catch (const Fault& fault) {
    if (fault.cause() != Cause::input && fault.cause() != Cause::kernel) throw;
  }
  return nullptr;
}

}  // namespace

std::optional<StandIn> choose_stand_in(const Task& task, const Outlook& outlook) {
  const MethodReport own = task.method.report();
  if (task.system.plain_products != 0 || own.tree || own.tiles.loop == "oracle" ||
      candidates(task, outlook, 1).empty()) {
    return std::nullopt;
  }
  const Stopwatch watch;
  bool tried_a_tree = false;
  const double sensitivity = std::max(typical_row_norm(task) * outlook.amplification(), 1.0);
  for (const Candidate& candidate : candidates(task, outlook, sensitivity)) {
    if (candidate.tolerance != 0 && std::exchange(tried_a_tree, true)) continue;
    if (auto method = try_method(task, candidate.tolerance, outlook.products)) {
      const std::optional<TreeReport> tree = method->report().tree;
      return StandIn{
          std::move(method),
          candidate.floor,
          candidate.product,
          {candidate.tolerance, 0, watch.seconds(), tree ? tree->method : PAIRMAT_EXACT}};
    }
  }
  return std::nullopt;
}

}  // namespace pairmat::solving
