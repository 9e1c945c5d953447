#include "plugin/multipole/planner.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plugin/exact/probe.hpp"
#include "plugin/multipole/cost_model.hpp"

namespace pairmat {
namespace {

constexpr double kFirstShare = 0.5;
// Where points lie on the faces of boxes, a wave fares three times worse than the check's vectors.
constexpr double kPassingShare = 0.25;
constexpr double kTightening = 4;
constexpr int kAttempts = 4;
// Below this, most boxes that touch would be close, and so in double precision anyway.
constexpr double kLeastSingleTolerance = 3e-5;
// The tensor cores keep about 19 bits of a product, and a basis loses a few more.
constexpr double kLeastGpuSingleTolerance = 3e-4;
// Distances from the reciprocal of this up to it keep r⁻⁵ within single precision's range.
constexpr double kSingleReach = 2e7;
constexpr double kSingleUnitReach = 1e24;
// With fewer products, building a tree for each family of widths costs more than the best one
// gains.
constexpr Index kAppliesToCompareTrees = 8;

const char* const kSlower = "the exact sum is faster for so few points and products";

class Planner {
 public:
  Planner(const Problem& problem, MultipolePlan& plan, const MultipolePlan* earlier)
      : plan_(plan),
        setting_(plan.setting),
        earlier_(earlier),
        forced_(problem.accuracy.method == PAIRMAT_MULTIPOLE),
        tolerance_(problem.accuracy.tolerance),
        costs_(problem, setting_.gpu()),
        sampler_(setting_),
        given_(setting_),
        extent_(setting_, given_),
        survey_(plan.survey) {
    if (same_kernel()) survey_ = earlier->survey;
  }

  std::optional<Refusal> run() {
    take_survey(root_around(extent_, earlier_ != nullptr ? earlier_->tree->root().family : 0));
    if (!is_linear_in_attributes(sampler_, survey_.levels)) {
      if (!forced_) return "the kernel is not linear in its attributes";
      throw Fault(
          Cause::input,
          "the multipole method needs a kernel that is linear in its attributes, which {} is not",
          setting_.problem.kernel.title());
    }
    if (!survey_.standard) costs_.assume_general();
    may_use_single_ =
        tolerance_ >= (setting_.gpu() ? kLeastGpuSingleTolerance : kLeastSingleTolerance);
    costs_.assume_single(may_use_single_);
    if (!choose_tree()) return kSlower;
    const Locate locate = [&](const auto& queries) {
      return plan_.tree->locate(setting_, given_, queries);
    };
    plan_.rule = probe_kernel(setting_.problem, plan_.tree->layout(), locate, *setting_.kernel,
                              setting_.device, setting_.queue);
    sum_rows_exactly();
    if (!std::isfinite(plan_.typical_row)) return "the kernel is not finite between some points";
    plan_.share = same_kernel() ? earlier_->share : kFirstShare;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      find_far_field();
      choose_precision();
      plan_.first_pass = std::make_unique<Pass>(setting_, *plan_.tree, plan_.field, PassKind{},
                                                plan_.in_single.get());
      const double cost = costs_.multipole(*plan_.tree, plan_.first_pass->multiply_adds());
      if (!forced_ && cost > costs_.exact()) {
        return "the kernel's far field compresses too little to pay";
      }
      plan_.measured_error = measure_error();
      if (plan_.measured_error <= kPassingShare * tolerance_) return std::nullopt;
      plan_.first_pass.reset();
      // Tighter tables mend a near miss. A wide one, or a second, may be single precision's.
      const bool blames_single =
          plan_.in_single && (attempt > 0 || !(plan_.measured_error < kTightening * tolerance_));
      if (blames_single) may_use_single_ = false;
      if (!blames_single) plan_.share /= kTightening;
    }
    return fmt::format("the multipole method reached an error of only {:.1e}",
                       plan_.measured_error);
  }

 private:
  bool same_kernel() const {
    return earlier_ != nullptr && earlier_->setting.kernel == setting_.kernel;
  }

  void take_survey(const RootChoice& root) {
    if (!survey_.levels.empty() && survey_.levels[0].widths[0] == root.width) return;
    survey_ = survey_kernel(sampler_, extent_.shape, root.width, root.root.depth + 2);
  }

  // A tree serves other parameters too, unless its depth or shape was chosen for the old ones.
  bool keeps_tree() const {
    if (earlier_ == nullptr || !earlier_->tree->layout().serves(setting_.problem)) return false;
    const RootChoice& old = earlier_->tree->root();
    const RootChoice fresh = root_around(extent_, old.family);
    return fresh.deepest == old.deepest && std::ranges::equal(fresh.root.widths, old.root.widths) &&
           earlier_->tree->arrays().leaf_size == costs_.leaf_size();
  }

  bool choose_tree() {
    if (keeps_tree()) {
      plan_.tree = earlier_->tree;
      return true;
    }
    std::vector<RootChoice> roots;
    for (int family = 0; family < std::ssize(kWidthFamilies); ++family) {
      if (earlier_ == nullptr || family == earlier_->tree->root().family) {
        roots.push_back(root_around(extent_, family));
      }
    }
    std::ranges::sort(roots, {}, &RootChoice::width);
    if (setting_.problem.accuracy.applies < kAppliesToCompareTrees) roots.resize(1);
    std::shared_ptr<Tree> best;
    for (const RootChoice& root : roots) {
      auto tree = std::make_shared<Tree>(setting_, given_, root, costs_.leaf_size());
      if (!best || costs_.multipole(*tree) < costs_.multipole(*best)) best = std::move(tree);
    }
    if (!forced_ && !costs_.pays(costs_.multipole(*best))) return false;
    adopt(std::move(best));
    return true;
  }

  void adopt(std::shared_ptr<Tree> tree) {
    tree->arrange(setting_, given_);
    take_survey(tree->root());
    plan_.tree = std::move(tree);
  }

  void sum_rows_exactly() {
    plan_.first_vectors = {setting_, *plan_.tree, PassKind{}};
    check_.emplace(setting_, *plan_.tree, PassKind{});
    const auto rows_for = [&](double constant, double signs) {
      check_->fill(plan_.first_vectors, constant, signs);
      return check_->exact_rows(plan_.first_vectors);
    };
    const SampledRows with_ones = rows_for(1, 0);
    exact_ = rows_for(0, 1);
    plan_.typical_row = check_->typical_row(exact_);
    // One product checks both vectors, if the constant is scaled to the same allowance.
    const double of_ones = norm_of(with_ones.data(), std::ssize(with_ones));
    const double of_signs = norm_of(exact_.data(), std::ssize(exact_));
    const double constant = of_ones > of_signs ? of_signs / of_ones : 1;
    for (std::size_t k = 0; k < exact_.size(); ++k) exact_[k] += constant * with_ones[k];
    check_->fill(plan_.first_vectors, constant, 1);
  }

  // A kink, a cut-off or too many wavelengths stop the tree at the level above them.
  void find_far_field() {
    for (;;) {
      plan_.field = plan_far_field(sampler_, survey_, *plan_.tree,
                                   {plan_.share * tolerance_, plan_.typical_row},
                                   forced_ ? INFINITY : costs_.affordable_rank(),
                                   same_kernel() ? earlier_->field : FarField{});
      if (std::ssize(plan_.field) == plan_.tree->levels()) return;
      RootChoice root = plan_.tree->root();
      root.deepest = static_cast<int>(plan_.field.size()) - 1;
      may_use_single_ = false;
      check_.reset();
      adopt(std::make_shared<Tree>(setting_, given_, root, costs_.leaf_size()));
      sum_rows_exactly();
    }
  }

  void choose_precision() {
    const auto within = [](double size, double reach) { return size < reach && size * reach > 1; };
    const double margin = close_margin(setting_.problem, true);
    // Rounding could carry a pair across a jump.
    bool single = may_use_single_ && !survey_.jumps;
    for (const double length : setting_.largest_attributes)
      single = single && within(length, kSingleReach);
    for (const FarLevel& far : plan_.field) {
      for (int k = 0; k < sampler_.dimension(); ++k) {
        single = single && within(far.widths[k], kSingleReach) &&
                 within(margin * far.widths[k], kSingleReach);
      }
      single = single && (!far.table || within(far.unit, kSingleUnitReach));
    }
    costs_.assume_single(single);
    plan_.in_single = single && same_kernel() ? earlier_->in_single : nullptr;
    if (!single || plan_.in_single) return;
    Problem problem = setting_.problem;
    problem.single = true;
    plan_.in_single = std::make_shared<KernelInstance>(problem, setting_.device, setting_.queue);
  }

  double measure_error() {
    plan_.first_pass->run(plan_.first_vectors, check_->marks(), {});
    // The two vectors together have √2 times the allowance of either.
    return std::numbers::sqrt2 * check_->error(plan_.first_vectors,
                                               {1, setting_.parts(), false, nullptr}, exact_,
                                               plan_.typical_row);
  }

  MultipolePlan& plan_;
  const Setting& setting_;
  const MultipolePlan* earlier_;
  bool forced_;
  double tolerance_;
  CostModel costs_;
  Sampler sampler_;
  GivenPoints given_;
  Extent extent_;
  Survey& survey_;
  bool may_use_single_ = false;
  std::optional<RowCheck> check_;
  SampledRows exact_;  // For what the plan's vectors hold.
};

std::optional<Refusal> unsuitable(const Problem& problem) {
  if (problem.kernel.reads() == Reads::points) {
    return fmt::format("{} depends on where the points are, not just on their difference",
                       problem.kernel.title());
  }
  if (problem.dimension() > kTreeAxes) {
    return fmt::format("the points have {} coordinates, and a tree takes up to {}",
                       problem.dimension(), kTreeAxes);
  }
  return std::nullopt;
}

}  // namespace

std::variant<std::unique_ptr<MultipolePlan>, Refusal> plan_multipole(const Problem& problem,
                                                                     Device& device, Queue& queue,
                                                                     const MultipolePlan* earlier) {
  const bool forced = problem.accuracy.method == PAIRMAT_MULTIPOLE;
  if (const std::optional<Refusal> refusal = unsuitable(problem)) {
    if (forced) throw Fault(Cause::input, "the multipole method cannot be used: {}", *refusal);
    return *refusal;
  }
  if (problem.rows() == 0 || problem.columns() == 0) return "there is nothing to sum";
  const CostModel costs(problem, device.facts().gpu());
  if (!forced && !costs.pays(costs.least_multipole())) return kSlower;

  auto plan = std::make_unique<MultipolePlan>(Setting(problem, device, queue));
  Setting& setting = plan->setting;
  const bool same_parameters =
      earlier != nullptr &&
      earlier->setting.problem.kernel.request.parameters == problem.kernel.request.parameters;
  setting.kernel = same_parameters
                       ? earlier->setting.kernel
                       : std::make_shared<KernelInstance>(setting.problem, device, queue);
  Planner planner(problem, *plan, earlier);
  const std::optional<Refusal> refusal = planner.run();
  queue.wait();
  if (refusal) return *refusal;
  return plan;
}

}  // namespace pairmat
