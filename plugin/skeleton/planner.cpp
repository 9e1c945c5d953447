#include "plugin/skeleton/planner.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/skeleton/skeletons.hpp"
#include "plugin/skeleton/witnesses.hpp"
#include "plugin/tree/tree_planner.hpp"

namespace pairmat {
namespace {

using skeleton::Skeletons;

// A row of the error is no longer than the tolerance allows, but its product with random signs can
// be a few times that. The second is for the root mean square of all rows.
constexpr double kLargestDifference = 2;
constexpr double kTypicalDifference = 0.5;
constexpr double kRounding = 1e-13;

struct SkeletonPlan final : TreePlan {
  using TreePlan::TreePlan;

  pairmat_method method() const override { return PAIRMAT_SKELETON; }

  std::unique_ptr<Pass> make_pass(const PassKind& kind) const override {
    return skeletons->make_pass(kind, blocks[kind.row_side()].get());
  }

  int largest_rank() const override {
    return std::ranges::max(skeletons->of(kSources).boxes, {}, &skeleton::BoxBasis::kept).kept *
           setting.components(kSources);
  }

  bool stores_blocks() const override { return blocks[kTargets] && blocks[kTargets]->is_complete; }

  std::size_t bytes() const override {
    std::size_t total = tree->bytes() + skeletons->bytes();
    for (const auto& side : blocks) total += side ? side->bytes() : 0;
    return total;
  }

  std::unique_ptr<Skeletons> skeletons;
  std::unique_ptr<BlockStore> blocks[2];  // By the side of the rows.
};

class SkeletonPlanner {
 public:
  SkeletonPlanner(SkeletonPlan& plan, const TreePlan* earlier, const CostModel& costs)
      : plan_(plan),
        problem_(plan.setting.problem),
        costs_(costs),
        steps_(plan, earlier),
        witnesses_(plan.setting) {}

  std::optional<Refusal> run() {
    steps_.heed_extents();
    const auto cost = [&](const Tree& tree) { return costs_.skeleton(tree); };
    const auto pays = [&](const Tree& tree) {
      return costs_.skeleton_total(tree) < costs_.exact_total();
    };
    if (!steps_.choose_tree(costs_.skeleton_leaf_size(), cost, pays)) return kExactIsFaster;
    if (!steps_.sum_rows_exactly()) return "the kernel is not finite between some points";
    for (int attempt = 0; attempt < TreePlanner::kAttempts; ++attempt) {
      plan_.skeletons.reset();
      plan_.skeletons = skeletons_on(plan_.tree);
      if (!plan_.skeletons->pay()) return "the kernel's far field compresses too little to pay";
      for (const int side : {kTargets, kSources}) {
        if (costs_.storing_pays())
          plan_.blocks[side] = std::make_unique<BlockStore>(plan_.setting, side == kSources);
      }
      plan_.first_pass = plan_.make_pass({});
      const bool passes = steps_.passes_check();
      if (passes && is_confirmed()) return std::nullopt;
      if (passes && !plan_.first_pass) continue;
      plan_.first_pass.reset();
      // Tighter skeletons mend a near miss. Anything else is a feature that larger leaves may
      // cover.
      if (!passes &&
          plan_.measured_error < TreePlanner::kTightening * problem_.accuracy.tolerance) {
        plan_.share /= TreePlanner::kTightening;
      } else if (plan_.tree->levels() > kFirstFarLevel + 1) {
        steps_.stop_at(plan_.tree->levels() - 2);
      } else {
        break;
      }
    }
    return "the kernel has features too narrow for skeletons to sample";
  }

 private:
  // The least that the tolerance allows any x of length 1.
  double allowed() const {
    return problem_.accuracy.tolerance * plan_.typical_row *
           std::sqrt(static_cast<double>(problem_.rows()) /
                     static_cast<double>(problem_.columns()));
  }

  std::unique_ptr<Skeletons> skeletons_on(std::shared_ptr<const Tree> tree) const {
    return std::make_unique<Skeletons>(plan_.setting, std::move(tree), plan_.share * allowed(),
                                       [&](const Tree& its, double pairs) {
                                         return problem_.accuracy.method != PAIRMAT_AUTO ||
                                                costs_.skeleton(its, pairs) < costs_.exact();
                                       });
  }

  double difference(double a, double b) const {
    return a == b ? 0 : std::abs(a - b) / (allowed() + kRounding * std::abs(a));
  }

  bool is_borne_out(const std::vector<double>& fingerprint) const {
    return std::ranges::all_of(witnesses_.values(), [&](const auto& witness) {
      return difference(fingerprint[witness.first], witness.second) <= kLargestDifference;
    });
  }

  // With each other and with the witnesses, which a disagreement adds to.
  bool agree(const std::vector<double>& a, const std::vector<double>& b) {
    if (a.empty() || a.size() != b.size()) return false;
    double squares = 0;
    for (std::size_t k = 0; k < a.size(); ++k) {
      const double apart = difference(a[k], b[k]);
      if (!(apart <= kLargestDifference)) {
        witnesses_.add_dispute(*plan_.tree, a, b);
        return false;
      }
      squares += square(apart);
    }
    return squares <= square(kTypicalDifference) * static_cast<double>(a.size()) && is_borne_out(a);
  }

  // Samples can miss a feature of a few rows, columns or pairs, and so can the check of sampled
  // rows. Skeletons on boxes of another size miss other things, so the two are compared on all
  // rows. If a third tree sides with the second, the plan moves to it, and is left without a pass.
  bool is_confirmed() {
    if (plan_.tree->levels() <= kFirstFarLevel) return true;
    const std::vector<double> own = plan_.skeletons->fingerprint(plan_.first_pass.get());
    if (witnesses_.values().empty()) witnesses_.add_corners(*plan_.tree, own);
    if (agree(own, confirmed_)) return true;
    const auto fingerprint_on = [&](const std::shared_ptr<const Tree>& tree) {
      const std::unique_ptr<Skeletons> other = skeletons_on(tree);
      return other->pay() ? other->fingerprint(nullptr) : std::vector<double>();
    };
    const std::vector<double> second = fingerprint_on(steps_.other_tree(1));
    if (agree(own, second)) return true;
    const std::shared_ptr<const Tree> tree = steps_.other_tree(2);
    const std::vector<double> third = fingerprint_on(tree);
    if (agree(own, third)) return true;
    if (confirmed_.empty() && agree(second, third)) {
      confirmed_ = second;
      plan_.first_pass.reset();
      steps_.adopt(tree);
    }
    return false;
  }

  SkeletonPlan& plan_;
  const Problem& problem_;
  const CostModel& costs_;
  TreePlanner steps_;
  skeleton::Witnesses witnesses_;
  std::vector<double> confirmed_;  // A fingerprint that two other trees have agreed on.
};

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
  SkeletonPlanner planner(*plan, dynamic_cast<const SkeletonPlan*>(earlier), costs);
  const std::optional<Refusal> refusal = planner.run();
  queue.wait();
  if (refusal) return *refusal;
  return plan;
}

}  // namespace pairmat
