#include "plugin/solve/strategy.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/solve/sizes.hpp"

namespace pairmat::solving {
namespace {

constexpr double kUsualProducts = 12;       // With a preconditioner,
constexpr double kUsualPlainProducts = 60;  // and without.
// Having spent twice a set-up's cost first, a solve loses at most half its time to it.
constexpr double kFirstPatience = 2;
constexpr double kLaterPatience = 0.5;
constexpr Index kLeastTrend = 8;
constexpr Index kTrialProducts = 20;
// A round that meets its targets but keeps more of the true residual has met rounding errors.
constexpr double kPoorGain = 0.7;
constexpr double kPoorStandInGain = 0.2;
constexpr double kNoGain = 0.999;

// The residual's logarithm falls by this in each product, over the later half of a trend.
double rate_of(std::span<const double> trend) {
  const std::size_t steps = trend.size() / 2;
  if (steps == 0) return 0;
  return std::max(std::log(trend[trend.size() - 1 - steps] / trend.back()), 0.0) /
         static_cast<double>(steps);
}

double products_left(std::span<const double> trend, double rtol) {
  return trend.empty() ? INFINITY : std::log(std::max(trend.back() / rtol, 1.1)) / rate_of(trend);
}

int basis_size(const Task& task) {
  constexpr std::size_t kMost = 200;
  constexpr std::size_t kLeast = 10;
  if (task.system.restart != 0) return task.system.restart;
  const std::size_t fitting = task.device.facts().memory_bytes / 8 / task.space.bytes_each();
  return static_cast<int>(std::clamp(fitting, kLeast, kMost));
}

}  // namespace

Strategy::Strategy(const Task& task, SolveReport& report)
    : task_(task),
      report_(report),
      own_product_cost_(product_cost(task.problem, task.method, task.costs)) {
  const pairmat_system& system = task.system;
  const bool hermitian = task.problem.is_symmetric() && !task.problem.is_complex();
  report.solver = system.solver != PAIRMAT_ANY_SOLVER ? static_cast<pairmat_solver>(system.solver)
                  : hermitian                         ? PAIRMAT_CG
                                                      : PAIRMAT_GMRES;
  if (system.preconditioner == nullptr && system.preconditioning != PAIRMAT_PRECONDITION_NEVER &&
      can_precondition(task.problem)) {
    ladder_ = ladder_of_sizes(task.problem, task.costs, own_product_cost_);
  }
}

void Strategy::begin(double residual) {
  const pairmat_system& system = task_.system;
  rung_residual_ = residual;
  expected_products_ = kUsualProducts;
  if (system.preconditioner != nullptr) {
    use(system.preconditioner->inverse(), residual);
  } else if (system.preconditioning == PAIRMAT_PRECONDITION_ALWAYS || should_climb()) {
    climb(residual);
  } else if (ladder_.empty()) {
    expected_products_ = kUsualPlainProducts;
    find_stand_in(residual);
  }
}

std::unique_ptr<Krylov> Strategy::start(const Equation& equation) const {
  if (report_.solver == PAIRMAT_CG) return start_cg(equation);
  if (report_.solver == PAIRMAT_MINRES) return start_minres(equation);
  return start_gmres(equation, basis_size(task_));
}

void Strategy::multiply(const Vectors& x, const Vectors& y) {
  (stand_in_ ? *stand_in_->method : task_.method)
      .apply(task_.product(x, y), task_.pulse.progress());
  if (stand_in_) ++report_.stand_in->products;
}

LinearMap Strategy::preconditioner() {
  if (!applier_) return {};
  return [this](const Vectors& x, const Vectors& y) {
    applier_->apply(task_.product(x, y), report_.solver != PAIRMAT_GMRES);
  };
}

// A few more cheap products cost less than another round, and the floor is only an estimate.
double Strategy::round_target(double norm, double goal) const {
  constexpr double kWithinReach = 30;
  if (!stand_in_) return std::min(0.95 * goal, 0.5 * norm);
  const double floor = stand_in_->floor * norm;
  return floor > kWithinReach * goal ? floor / 2 : std::min(goal / 2, norm / 10);
}

std::span<const double> Strategy::trend() const {
  return std::span(report_.history).subspan(rung_start_);
}

double Strategy::step_cost() const {
  return (stand_in_ ? stand_in_->product_cost : own_product_cost_) + task_.costs.krylov_step() +
         (applier_ ? task_.costs.inverse_product(applier_->inverse().size()) : 0);
}

// Even the shortest solve takes two products. The iteration limit must leave room after a step.
bool Strategy::should_climb() const {
  if (ladder_.empty() || trial_ == Trial::running) return false;
  const auto done = static_cast<double>(trend().size());
  const double set_up = task_.costs.inverse_set_up(ladder_.front()) / step_cost();
  const auto allowed = static_cast<double>(task_.system.max_iterations - rung_start_);
  const double patience = applier_ ? std::max<double>(kLaterPatience * set_up, kLeastTrend)
                                   : kFirstPatience * set_up - 2;
  const double left = products_left(trend(), report_.rtol);
  const bool pressed =
      done >= allowed / 4 && left > allowed - done && (!applier_ || done >= kLeastTrend);
  return pressed || (done >= patience && left > (applier_ ? 2 * set_up : set_up + 3));
}

bool Strategy::should_compare() const {
  if (trial_ == Trial::none || report_.solver == PAIRMAT_CG) return false;
  if (std::ssize(trend()) < kTrialProducts) return false;
  return trial_ == Trial::running || products_left(trend(), report_.rtol) > 4 * kTrialProducts;
}

bool Strategy::is_outgrown() const { return should_climb() || should_compare(); }

bool Strategy::adapt(Ending ending, double gain, double residual) {
  if (ending == Ending::outgrown) return should_climb() ? climb(residual) : compare(residual);
  if (ending == Ending::unsuited && report_.solver == PAIRMAT_CG &&
      task_.system.solver == PAIRMAT_ANY_SOLVER) {
    report_.solver = PAIRMAT_MINRES;
    return true;
  }
  const double poor = stand_in_ ? kPoorStandInGain : kPoorGain;
  if (ending == Ending::reached ? gain < poor : ending == Ending::spent && gain < kNoGain)
    return true;
  if (stand_in_) {
    constexpr double kDistrustStep = 1000;
    distrust_ *= kDistrustStep;
    task_.queue.wait();
    stand_in_.reset();
    find_stand_in(residual);
    return true;
  }
  if (ending == Ending::unsuited) return false;
  if (trial_ == Trial::running) return compare(residual);
  if (ending == Ending::spent || ending == Ending::stalled) {
    if (climb(residual)) return true;
  }
  return trial_ == Trial::due && (report_.solver != PAIRMAT_CG || gain > kNoGain) &&
         compare(residual);
}

bool Strategy::climb(double residual) {
  if (ladder_.empty()) return false;
  const InverseSize size = ladder_.front();
  ladder_.erase(ladder_.begin());
  task_.queue.wait();
  applier_.reset();
  auto inverse = std::make_shared<const ApproximateInverse>(
      build_inverse(task_.problem, task_.method, task_.device, task_.queue, size, task_.pulse));
  if (inverse->landmarks.points < size.landmarks) {
    std::erase_if(ladder_,
                  [&](InverseSize larger) { return larger.neighbours <= size.neighbours; });
    ladder_.resize(std::min<std::size_t>(ladder_.size(), 1));
  }
  if (task_.system.preconditioning == PAIRMAT_PRECONDITION_AUTO) trial_ = Trial::due;
  const double earlier = report_.preconditioner ? report_.preconditioner->setup_seconds : 0;
  use(inverse, residual);
  report_.preconditioner->setup_seconds += earlier;
  return true;
}

// Sets a slow preconditioner aside for a while, and then keeps the faster way.
bool Strategy::compare(double residual) {
  const double rate =
      std::log(rung_residual_ / residual) / (static_cast<double>(trend().size()) * step_cost());
  if (trial_ == Trial::due) {
    trial_ = Trial::running;
    rate_to_beat_ = rate;
    on_trial_ = applier_->shared();
    use(nullptr, residual);
    return true;
  }
  trial_ = Trial::none;
  const bool helps = rate_to_beat_ >= rate;
  if (!helps) ladder_.clear();
  use(helps ? on_trial_ : nullptr, residual);
  on_trial_.reset();
  return true;
}

void Strategy::use(std::shared_ptr<const ApproximateInverse> inverse, double residual) {
  task_.queue.wait();
  applier_.reset();
  if (inverse) {
    report_.preconditioner = report_on(*inverse);
    applier_.emplace(std::move(inverse), task_.queue);
  }
  rung_start_ = std::ssize(report_.history);
  rung_residual_ = residual;
  expected_products_ = std::max(expected_products_, static_cast<double>(rung_start_) / 2);
  if (!stand_in_ && applier_) find_stand_in(residual);
}

void Strategy::find_stand_in(double residual) {
  stand_in_ = choose_stand_in(task_, {expected_products_, report_.rtol / residual,
                                      [this] { return distrust_ * amplification(); }});
  if (!stand_in_) return;
  const StandInReport earlier = report_.stand_in.value_or(StandInReport{});
  report_.stand_in = {stand_in_->report.tolerance, earlier.products,
                      earlier.setup_seconds + stand_in_->report.setup_seconds};
}

// Without a preconditioner, only a shift says anything about the inverse.
double Strategy::amplification() {
  if (!applier_) {
    const HostArray& shift = task_.problem.terms->shift;
    double least = shift.size() != 0 ? INFINITY : 0;
    for (Index k = 0; k < shift.size(); ++k) least = std::min(least, std::abs(shift[k]));
    return 1 / least;
  }
  Space& space = task_.space;
  const Vectors signs = space.signs();
  const Vectors image = space.take();
  applier_->apply(task_.product(signs, image), false);
  return space.norms(image)[0] / std::sqrt(static_cast<double>(space.rows()));
}

}  // namespace pairmat::solving
