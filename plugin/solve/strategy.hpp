// What a solve's rounds run with: a Krylov method, a preconditioner and perhaps a stand-in for A.
//
// It starts with no preconditioner, unless one costs next to nothing, and climbs a ladder of larger
// ones. It takes a step only once it has spent a multiple of that step's cost, and if the
// residual's trend says that there is more to save. So an easy system never pays for a hard one's
// set-up.
//
// A preconditioner can do harm, above all to a matrix that is not definite. So where one is slow,
// it takes turns of growing length with none, for as long as the other way was the faster.
#pragma once

#include <span>

#include "plugin/solve/applier.hpp"
#include "plugin/solve/krylov.hpp"
#include "plugin/solve/stand_in.hpp"

namespace pairmat::solving {

// Why a round ended without convergence.
enum class Ending : std::uint8_t {
  reached,  // Its recurrence met the round's targets.
  spent,
  outgrown,  // A larger preconditioner is due.
  outrun,    // The rival is.
  stalled,
  unsuited,
  not_finite
};

class Strategy {
 public:
  // It reads the report's history, and notes its choices there.
  Strategy(const Task& task, SolveReport& report);

  // Builds what the first round needs.
  void begin(double residual);
  std::unique_ptr<Krylov> start(const Equation& equation) const;
  void multiply(const Vectors& x, const Vectors& y);
  LinearMap preconditioner();
  // Where a round should stop, that starts from `norm` and is to reach `goal` in the end.
  double round_target(double norm, double goal) const;

  // Follows each of the method's products. Returns whether the round's targets have changed.
  bool note_product();
  // Whether to end the round for a change.
  std::optional<Ending> change() const;
  // `gain` is the round's reduction of the true residual. Returns false if there is nothing left to
  // try.
  bool adapt(Ending ending, double gain, double residual);

 private:
  // The way that is set aside: no preconditioner, or the latest.
  struct Rival {
    std::shared_ptr<const ApproximateInverse> inverse;
    double speed;
    bool tried;  // For long enough to be past the plateau on which it may start.
  };

  std::span<const double> trend() const;
  double step_cost() const;
  double speed() const;
  double next_set_up() const;
  bool seems_definite() const;
  bool should_climb() const;
  bool should_swap() const;
  void climb(double residual);
  void swap(double own_speed, double residual);
  void use(const std::shared_ptr<const ApproximateInverse>& inverse, double residual);
  void choose_solver();
  void find_stand_in(double products, double residual);
  double amplification();

  const Task& task_;
  SolveReport& report_;
  bool hermitian_;  // These two hold until a method finds otherwise.
  bool definite_ = true;
  std::vector<InverseSize> ladder_;  // What is left of it.
  std::optional<Applier> applier_;
  double set_up_seconds_ = 0;
  std::optional<Rival> rival_;
  Index turn_length_;
  Index turn_start_ = 0;  // In the history.
  std::optional<StandIn> stand_in_;
  double next_review_ = 4;   // When to look for a stand-in again, in products.
  double own_product_cost_;  // These four are in the cost model's seconds.
  double spent_ = 0;
  double spent_on_set_ups_ = 0;
  double plain_forecast_ = 0;  // Of the whole solve without a preconditioner.
  double distrust_ = 1;        // Of the estimate of a stand-in's error.
};

}  // namespace pairmat::solving
