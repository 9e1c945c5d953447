#include "plugin/solve/strategy.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/solve/sizes.hpp"

namespace pairmat::solving {
namespace {

// Having spent twice its set-ups' cost on iterations, a solve loses at most half its time to them.
constexpr double kFirstPatience = 2;
// A preconditioner that has gained little has cost a restart, and so will the next.
constexpr double kLaterPatience = 4;
// Once it is far ahead of plain iterations, it has little to lose.
constexpr double kEagerPatience = 0.5;
constexpr Index kLeastTrend = 8;
constexpr Index kFirstTurn = 12;
constexpr Index kShortestTurn = 4;    // Where plain iterations were about to end.
constexpr double kSlowProducts = 60;  // With fewer left, a turn for the rival would cost too much.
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

// MINRES takes the pivots' moduli, with which an indefinite A does worse than with no
// preconditioner.
bool has_negative_pivots(const Task& task, InverseSize size) {
  constexpr double kFromRounding = 0.01;  // Of the pivots.
  const ApproximateInverse inverse =
      build_inverse(task.problem, task.method, task.device, task.queue, size, false, task.pulse);
  const std::vector<double> numbers = download<double>(task.queue, inverse.inverse_pivots);
  const std::size_t step = inverse.is_complex ? 2 : 1;
  double negative = 0;
  for (std::size_t k = 0; k < numbers.size(); k += step) negative += numbers[k] < 0 ? 1 : 0;
  return negative > kFromRounding * static_cast<double>(inverse.rows());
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
      hermitian_(task.problem.is_symmetric() && !task.problem.is_complex()),
      turn_length_(kFirstTurn),
      own_product_cost_(product_cost(task.problem, task.method, task.costs)) {
  const pairmat_system& system = task.system;
  if (system.preconditioner == nullptr && system.preconditioning != PAIRMAT_PRECONDITION_NEVER &&
      can_precondition(task.problem)) {
    ladder_ = ladder_of_sizes(task.problem, task.costs, own_product_cost_);
  }
  choose_solver();
}

// MINRES would need the moduli of a preconditioner's pivots, with which it takes twice the steps.
void Strategy::choose_solver() {
  report_.solver = task_.system.solver != PAIRMAT_ANY_SOLVER
                       ? static_cast<pairmat_solver>(task_.system.solver)
                   : hermitian_ && definite_ ? PAIRMAT_CG
                   : hermitian_ && !applier_ ? PAIRMAT_MINRES
                                             : PAIRMAT_GMRES;
}

void Strategy::begin(double residual) {
  const pairmat_system& system = task_.system;
  if (system.preconditioner != nullptr) {
    use(system.preconditioner->inverse(), residual);
    return;
  }
  const bool at_once = system.preconditioning == PAIRMAT_PRECONDITION_ALWAYS ||
                       (!ladder_.empty() && kFirstPatience * next_set_up() < own_product_cost_);
  if (!at_once) find_stand_in(kUsualProducts, residual);
  if (at_once || should_climb()) climb(residual);
}

// A Krylov method can go on with less accurate products, so this needs no new round.
bool Strategy::note_product() {
  spent_ += step_cost();
  const auto done = static_cast<double>(report_.history.size());
  if (stand_in_ || done < next_review_ || trend().size() < 2) return false;
  next_review_ = 1.5 * done;
  find_stand_in(std::min(products_left(trend(), report_.rtol), 3 * done), report_.history.back());
  return stand_in_.has_value();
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
  return [this](const Vectors& x, const Vectors& y) { applier_->apply(task_.product(x, y)); };
}

// A few more cheap products cost less than another round, and the floor is only an estimate.
double Strategy::round_target(double norm, double goal) const {
  constexpr double kWithinReach = 30;
  if (!stand_in_) return std::min(0.95 * goal, 0.5 * norm);
  const double floor = stand_in_->floor * norm;
  return floor > kWithinReach * goal ? floor / 2 : std::min(goal / 2, norm / 10);
}

std::span<const double> Strategy::trend() const {
  return std::span(report_.history).subspan(turn_start_);
}

double Strategy::step_cost() const {
  return (stand_in_ ? stand_in_->product_cost : own_product_cost_) + task_.costs.krylov_step() +
         (applier_ ? task_.costs.inverse_product(applier_->inverse().size()) : 0);
}

double Strategy::speed() const { return rate_of(trend()) / step_cost(); }

double Strategy::next_set_up() const { return task_.costs.inverse_set_up(ladder_.front()); }

// Once there has been a preconditioner, which MINRES by name gets only for such a matrix.
bool Strategy::seems_definite() const {
  return report_.solver == PAIRMAT_CG || task_.system.solver == PAIRMAT_MINRES;
}

bool Strategy::should_climb() const {
  if (ladder_.empty()) return false;
  const auto done = static_cast<double>(trend().size());
  const double left = products_left(trend(), report_.rtol);
  const double step = step_cost();
  const double set_up = next_set_up();
  // The iteration limit must leave room for the preconditioner to work.
  const auto allowed = static_cast<double>(task_.system.max_iterations - turn_start_);
  const bool pressed = done >= allowed / 4 && left > allowed - done;
  if (pressed && !report_.preconditioner) return true;
  const bool worthwhile = left * step > 2 * (set_up + step);
  // Any solve has one more step to take, and a product to check it.
  const double patience = (spent_ + step + own_product_cost_) / (spent_on_set_ups_ + set_up);
  if (!report_.preconditioner) return worthwhile && patience >= kFirstPatience;
  if (done < kLeastTrend) return false;
  if (pressed && seems_definite()) return true;
  const bool ahead = 2 * (spent_ + spent_on_set_ups_ + set_up + left * step) < plain_forecast_;
  return worthwhile &&
         (ahead ? done * step >= kEagerPatience * set_up : patience >= kLaterPatience);
}

bool Strategy::should_swap() const {
  if (!rival_ || std::ssize(trend()) < turn_length_) return false;
  const double left = products_left(trend(), report_.rtol);
  const bool in_doubt = !rival_->tried && !seems_definite() && left > kSlowProducts;
  return in_doubt || (speed() < rival_->speed && left > kFirstTurn);
}

std::optional<Ending> Strategy::change() const {
  if (should_climb()) return Ending::outgrown;
  if (should_swap()) return Ending::outrun;
  return std::nullopt;
}

bool Strategy::adapt(Ending ending, double gain, double residual) {
  if (ending == Ending::outgrown || ending == Ending::outrun) {
    ending == Ending::outgrown ? climb(residual) : swap(speed(), residual);
    return true;
  }
  if (ending == Ending::unsuited && task_.system.solver == PAIRMAT_ANY_SOLVER) {
    hermitian_ = report_.solver == PAIRMAT_CG;
    definite_ = false;
    choose_solver();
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
    find_stand_in(kUsualProducts, residual);
  } else if ((ending == Ending::spent || ending == Ending::stalled) && !ladder_.empty()) {
    climb(residual);
  } else if (ending != Ending::unsuited && rival_ && (rival_->speed > 0 || !rival_->tried) &&
             (ending != Ending::reached || residual > kPoorGain)) {
    swap(0, residual);
  } else {
    return false;
  }
  return true;
}

void Strategy::climb(double residual) {
  const pairmat_system& system = task_.system;
  const InverseSize size = ladder_.front();
  if (system.solver == PAIRMAT_MINRES && system.preconditioning == PAIRMAT_PRECONDITION_AUTO &&
      !report_.preconditioner && has_negative_pivots(task_, size)) {
    ladder_.clear();
    return;
  }
  ladder_.erase(ladder_.begin());
  if (system.preconditioning == PAIRMAT_PRECONDITION_AUTO && (!rival_ || !applier_)) {
    rival_ = {nullptr, speed(), std::ssize(trend()) >= kSlowProducts};
  }
  if (!applier_) {
    const double left = products_left(trend(), report_.rtol);
    plain_forecast_ = spent_ + left * step_cost();
    turn_length_ = static_cast<Index>(std::clamp<double>(left / 3, kShortestTurn, turn_length_));
  }
  spent_on_set_ups_ += task_.costs.inverse_set_up(size);
  task_.queue.wait();
  applier_.reset();
  const bool definite = system.solver == PAIRMAT_CG || system.solver == PAIRMAT_MINRES;
  const auto inverse = std::make_shared<const ApproximateInverse>(build_inverse(
      task_.problem, task_.method, task_.device, task_.queue, size, definite, task_.pulse));
  set_up_seconds_ += inverse->seconds;
  if (inverse->landmarks < size.landmarks) {
    std::erase_if(ladder_,
                  [&](InverseSize larger) { return larger.neighbours <= size.neighbours; });
    ladder_.resize(std::min<std::size_t>(ladder_.size(), 1));
  }
  use(inverse, residual);
}

void Strategy::swap(double own_speed, double residual) {
  const Rival next =
      std::exchange(*rival_, {applier_ ? applier_->shared() : nullptr, own_speed, true});
  turn_length_ *= 2;
  use(next.inverse, residual);
}

void Strategy::use(const std::shared_ptr<const ApproximateInverse>& inverse, double residual) {
  task_.queue.wait();
  applier_.reset();
  turn_start_ = std::ssize(report_.history);
  if (inverse) {
    applier_.emplace(inverse, task_.queue);
    report_.preconditioner = report_on(*inverse);
    report_.preconditioner->setup_seconds = set_up_seconds_;
    if (!stand_in_) find_stand_in(kUsualProducts, residual);
  }
  choose_solver();
}

void Strategy::find_stand_in(double products, double residual) {
  stand_in_ = choose_stand_in(
      task_, {products, report_.rtol / residual, [this] { return distrust_ * amplification(); }});
  if (!stand_in_) return;
  const StandInReport earlier = report_.stand_in.value_or(StandInReport{});
  report_.stand_in = {stand_in_->report.tolerance, earlier.products,
                      earlier.setup_seconds + stand_in_->report.setup_seconds,
                      stand_in_->report.method};
}

// Without a preconditioner, only a shift says anything about the inverse.
double Strategy::amplification() {
  if (!applier_) return 1 / least_shift(task_.problem);
  Space& space = task_.space;
  const Vectors signs = space.signs();
  const Vectors image = space.take();
  applier_->apply(task_.product(signs, image));
  return space.norms(image)[0] / std::sqrt(static_cast<double>(space.rows()));
}

}  // namespace pairmat::solving
