// A short recurrence, whose residual may rise and fall, with minimal residual smoothing: the best
// iterate moves along the line to each new one, as far as that lowers its residual's 2-norm.
#pragma once

#include "plugin/solve/krylov.hpp"

namespace pairmat::solving {

class Smoothed : public Krylov {
 public:
  const Norms& residuals() const final { return norms_; }
  Vectors best_correction() final { return std::move(best_); }

 protected:
  explicit Smoothed(const Equation& equation);

  bool is_active(Index column) const { return norms_[column] > equation_.targets[column]; }
  // M x, in `room`, or x itself without a preconditioner.
  const Vectors* preconditioned(const Vectors* x, Vectors& room) const;
  // Takes in the latest iterate.
  Health smooth();

  const Equation& equation_;
  Space& space_;
  Vectors iterate_;
  Vectors residual_;

 private:
  Vectors best_;
  Vectors best_residual_;
  Norms norms_;
};

}  // namespace pairmat::solving
