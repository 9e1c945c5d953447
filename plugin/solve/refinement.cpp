#include "plugin/solve/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "plugin/solve/sampled_rows.hpp"
#include "plugin/solve/strategy.hpp"

namespace pairmat::solving {
namespace {

// MINRES and GMRES can rest on a plateau for long, and then converge.
constexpr Index kStallProducts = 200;
constexpr double kStallGain = 0.999;
// A round that is given up with more of its residual is not worth the product that would check it.
constexpr double kGainToKeep = 0.1;

Norms finite_units(const Space& space, const pairmat_array& array, const char* name) {
  Norms units = space.units(array);
  if (const auto bad = std::ranges::find(units, INFINITY); bad != units.end()) {
    throw Fault(Cause::input, "column {} of {} has an entry that is not finite",
                bad - units.begin(), name);
  }
  return units;
}

// Each column is in units of its largest entry of b, so that its squares stay in range.
class Refinement {
 public:
  explicit Refinement(const Task& task)
      : task_(task),
        system_(task.system),
        space_(task.space),
        strategy_(task, report_),
        b_(space_.take()),
        x_(space_.zeros()) {
    report_.rtol = system_.rtol;
    Norms scales = finite_units(space_, system_.b, "b");
    units_ = upload(task.device, task.queue, scales);
    for (double& scale : scales) scale = 1 / scale;
    scales_ = upload(task.device, task.queue, scales);
    space_.transfer(space_.view(b_), system_.b, scales_);
    norms_ = b_norms_ = space_.norms(b_);
    residual_ = space_.copy_of(b_);
    if (system_.has_guess != 0) take_guess();
  }

  SolveReport run() {
    report_.outcome = iterate();
    space_.transfer(system_.x, space_.view(x_), units_);
    report_.residuals = relative(norms_);
    if (task_.problem.accuracy.tolerance > 0) {
      report_.sampled_residual = worst(sampled_residuals(task_, b_, x_));
    }
    report_.memory_bytes = space_.bytes();
    task_.queue.wait();
    return report_;
  }

 private:
  void take_guess() {
    finite_units(space_, system_.x, "the first guess");
    space_.transfer(space_.view(x_), system_.x, scales_);
    Factors kept = space_.all(1);
    for (Index c = 0; c < space_.columns(); ++c) kept[c] = b_norms_[c] > 0 ? 1 : 0;
    space_.combine(x_, {{kept, &x_}});
    residual_ = residual_of(x_);
    norms_ = space_.norms(residual_);
  }

  Vectors residual_of(const Vectors& x) {
    Vectors residual = space_.copy_of(b_);
    task_.method.apply(task_.product(x, residual, -1, 1), task_.pulse.progress());
    return residual;
  }

  Norms relative(Norms norms) const {
    for (Index c = 0; c < space_.columns(); ++c) norms[c] /= b_norms_[c] > 0 ? b_norms_[c] : 1;
    return norms;
  }
  double worst(const Norms& norms) const { return largest_of(relative(norms)); }
  bool has_converged() const { return worst(norms_) <= system_.rtol; }
  // For a step, and for the product that checks it.
  bool has_room() const { return std::ssize(report_.history) + 2 <= system_.max_iterations; }

  pairmat_outcome iterate() {
    if (has_converged()) return PAIRMAT_CONVERGED;
    if (!std::isfinite(worst(norms_))) return PAIRMAT_NOT_FINITE;
    if (has_room()) strategy_.begin(worst(norms_));
    while (has_room()) {
      const auto [ending, gain] = round();
      if (has_converged()) return PAIRMAT_CONVERGED;
      if (stopped_) return PAIRMAT_STOPPED;
      const pairmat_outcome failure = ending == Ending::unsuited     ? PAIRMAT_BREAKDOWN
                                      : ending == Ending::not_finite ? PAIRMAT_NOT_FINITE
                                                                     : PAIRMAT_STAGNATED;
      if (has_room() && !strategy_.adapt(ending, gain, worst(norms_))) return failure;
    }
    return PAIRMAT_ITERATION_LIMIT;
  }

  struct RoundResult {
    Ending ending;
    double gain;  // Of the column that gained most.
  };

  RoundResult round() {
    bool multiplied = false;
    Equation equation{space_,
                      residual_,
                      norms_,
                      norms_,
                      [&](const Vectors& x, const Vectors& y) {
                        strategy_.multiply(x, y);
                        multiplied = true;
                      },
                      strategy_.preconditioner()};
    for (Index c = 0; c < space_.columns(); ++c) {
      if (norms_[c] / b_norms_[c] > system_.rtol) equation.targets[c] = 0;
    }
    aim(equation.targets, norms_);
    std::unique_ptr<Krylov> krylov = strategy_.start(equation);
    std::optional<Ending> ending;
    std::deque<Norms> recent;
    while (!ending) {
      const Health health = krylov->step();
      if (std::exchange(multiplied, false)) {
        record(worst(krylov->residuals()));
        if (!stopped_ && health == Health::well && strategy_.note_product())
          aim(equation.targets, krylov->residuals());
      }
      recent.push_back(krylov->residuals());
      if (std::ssize(recent) > kStallProducts + 1) recent.pop_front();
      ending = ending_after(recent, health, krylov->residuals(), equation.targets);
    }
    const bool dropped = ending == Ending::outgrown &&
                         worst(krylov->residuals()) > kGainToKeep * worst(norms_) &&
                         !report_.preconditioner;
    if (dropped || krylov->residuals() == norms_) return {*ending, 1};
    Vectors correction = krylov->best_correction();
    krylov.reset();
    return take(*ending, std::move(correction));
  }

  // For the columns that have not met their targets yet.
  void aim(Norms& targets, const Norms& norms) const {
    for (Index c = 0; c < space_.columns(); ++c) {
      if (norms[c] > targets[c])
        targets[c] = strategy_.round_target(norms[c], system_.rtol * b_norms_[c]);
    }
  }

  std::optional<Ending> ending_after(const std::deque<Norms>& recent, Health health,
                                     const Norms& norms, const Norms& targets) const {
    if (health == Health::not_finite) return Ending::not_finite;
    if (health == Health::unsuited) return Ending::unsuited;
    if (std::ranges::equal(norms, targets, std::less_equal{})) return Ending::reached;
    if (health == Health::spent || stopped_ || !has_room()) return Ending::spent;
    bool stalled = std::ssize(recent) > kStallProducts;
    for (Index c = 0; c < space_.columns() && stalled; ++c) {
      stalled = norms[c] <= targets[c] || norms[c] > kStallGain * recent.front()[c];
    }
    return stalled ? Ending::stalled : strategy_.change();
  }

  // The candidate passes through the caller's x, so that the residual is that of its own numbers.
  RoundResult take(Ending ending, Vectors candidate) {
    space_.combine(candidate, {{space_.all(1), &candidate}, {space_.all(1), &x_}});
    space_.transfer(system_.x, space_.view(candidate), units_);
    space_.transfer(space_.view(candidate), system_.x, scales_);
    const Vectors residual = residual_of(candidate);
    const Norms norms = space_.norms(residual);
    RoundResult result{ending, 1};
    Factors kept = space_.all(1);
    Factors taken = space_.all(0);
    for (Index c = 0; c < space_.columns(); ++c) {
      if (!std::isfinite(norms[c])) result.ending = Ending::not_finite;
      if (!(norms[c] < norms_[c])) continue;
      std::swap(kept[c], taken[c]);
      result.gain = std::min(result.gain, norms[c] / norms_[c]);
      norms_[c] = norms[c];
    }
    space_.combine(x_, {{kept, &x_}, {taken, &candidate}});
    space_.combine(residual_, {{kept, &residual_}, {taken, &residual}});
    record(worst(norms_));
    return result;
  }

  void record(double residual) {
    report_.history.push_back(residual);
    if (system_.monitor != nullptr && !stopped_) {
      stopped_ =
          system_.monitor(system_.monitor_context, std::ssize(report_.history), residual) != 0;
    }
    task_.pulse.advance_to(std::min(std::log(residual) / std::log(system_.rtol), 1.0));
    task_.pulse.beat();
  }

  const Task& task_;
  const pairmat_system& system_;
  Space& space_;
  SolveReport report_;
  Strategy strategy_;
  Buffer units_;
  Buffer scales_;  // Their reciprocals.
  Vectors b_;
  Vectors x_;
  Vectors residual_;
  Norms b_norms_;
  Norms norms_;  // Of the residual.
  bool stopped_ = false;
};

}  // namespace

SolveReport refine(const Task& task) { return Refinement(task).run(); }

}  // namespace pairmat::solving
