#include "plugin/skeleton/planner.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/skeleton/skeleton_pass.hpp"
#include "plugin/tree/tree_planner.hpp"

namespace pairmat {
namespace {

// Neighbouring boxes err on the same far points. Set from searches for the worst x.
constexpr double kWorstOverOneBox = 1.5;

struct SkeletonPlan final : TreePlan {
  using TreePlan::TreePlan;

  pairmat_method method() const override { return PAIRMAT_SKELETON; }

  const skeleton::Bases& of(int side) const {
    return bases[side] ? *bases[side] : *bases[kTargets];
  }

  std::unique_ptr<Pass> make_pass(const PassKind& kind) const override {
    return std::make_unique<skeleton::SkeletonPass>(setting, *tree, kind, of(kind.row_side()),
                                                    of(kind.column_side()), blocks[kind.row_side()].get());
  }

  int largest_rank() const override {
    return std::ranges::max(of(kSources).boxes, {}, &skeleton::BoxBasis::kept).kept *
           setting.components(kSources);
  }

  bool stores_blocks() const override { return blocks[kTargets] && blocks[kTargets]->is_complete; }

  std::size_t bytes() const override {
    std::size_t total = tree->bytes();
    for (const auto& side : bases) total += side ? side->store.bytes() : 0;
    for (const auto& side : blocks) total += side ? side->bytes() : 0;
    return total;
  }

  // Each level on each side adds its error to that of the others, and g is the least that any x of
  // length 1 is allowed. Returns whether the bases pay.
  bool find_bases(const CostModel& costs) {
    const Problem& problem = setting.problem;
    const double g = typical_row * std::sqrt(static_cast<double>(problem.rows()) /
                                             static_cast<double>(problem.columns()));
    const double allowed = share * problem.accuracy.tolerance * g /
                           std::sqrt(2 * std::max(tree->levels() - kFirstFarLevel, 1)) /
                           kWorstOverOneBox;
    for (const int side : {kTargets, kSources}) {
      bases[side].reset();
      if (costs.storing_pays()) blocks[side] = std::make_unique<BlockStore>(setting, side == kSources);
    }
    bases[kTargets].emplace(setting, *tree, kTargets, allowed);
    const auto pays = [&] {
      const double pairs = std::sqrt(of(kTargets).cousin_pairs * of(kSources).cousin_pairs);
      return problem.accuracy.method != PAIRMAT_AUTO ||
             costs.skeleton(*tree, pairs) < costs.exact();
    };
    // Where the points are the same, one side tells of the other.
    if (problem.self() && (problem.kernel.symmetric() || !pays())) return pays();
    bases[kSources].emplace(setting, *tree, kSources, allowed);
    return pays();
  }

  std::optional<skeleton::Bases> bases[2];  // A symmetric kernel has only those of the targets.
  std::unique_ptr<BlockStore> blocks[2];      // By the side of the rows.
};

std::optional<Refusal> work_out(SkeletonPlan& plan, const TreePlan* earlier,
                                const CostModel& costs) {
  TreePlanner steps(plan, earlier);
  steps.heed_extents();
  const auto cost = [&](const Tree& tree) { return costs.skeleton(tree); };
  const auto pays = [&](const Tree& tree) {
    return costs.skeleton_total(tree) < costs.exact_total();
  };
  if (!steps.choose_tree(costs.skeleton_leaf_size(), cost, pays)) return kExactIsFaster;
  if (!steps.sum_rows_exactly()) return "the kernel is not finite between some points";
  for (int attempt = 0; attempt < TreePlanner::kAttempts; ++attempt) {
    if (!plan.find_bases(costs)) return "the kernel's far field compresses too little to pay";
    plan.first_pass = plan.make_pass({});
    if (steps.passes_check()) return std::nullopt;
    plan.share /= TreePlanner::kTightening;
  }
  return steps.failure();
}

}  // namespace

PlanOutcome plan_skeleton(const Problem& problem, Device& device, Queue& queue,
                          const TreePlan* earlier) {
  if (const auto refusal = unfit_for_a_tree(problem, PAIRMAT_SKELETON)) return *refusal;
  CostModel costs(problem, device.facts().gpu());
  costs.assume_operations(operations_in_a_pair(problem, device), room_for_blocks(device.facts()));
  if (problem.accuracy.method == PAIRMAT_AUTO &&
      costs.least_skeleton_total() >= costs.exact_total())
    return kExactIsFaster;
  auto plan = std::make_unique<SkeletonPlan>(problem, device, queue, earlier);
  const std::optional<Refusal> refusal =
      work_out(*plan, dynamic_cast<const SkeletonPlan*>(earlier), costs);
  queue.wait();
  if (refusal) return *refusal;
  return plan;
}

}  // namespace pairmat
