// One run of a Krylov method on A d = r, from d = 0. Each column has a recurrence of its own, and
// all share each product. A column that has reached its target rests.
#pragma once

#include <functional>

#include "plugin/solve/space.hpp"

namespace pairmat::solving {

using LinearMap = std::function<void(const Vectors& x, const Vectors& y)>;

struct Equation {
  Space& space;
  const Vectors& residual;
  Norms norms;    // Of the residual.
  Norms targets;  // For those norms.
  LinearMap multiply;
  LinearMap precondition;  // May be empty.
};

enum class Health : std::uint8_t {
  well,
  spent,     // It has no room or no direction for another step, but a new run may have.
  unsuited,  // A or the preconditioner lacks a property that the method needs.
  not_finite
};

class Krylov {
 public:
  virtual ~Krylov() = default;
  // Takes one product at most.
  virtual Health step() = 0;
  // The norms of the best corrections' residuals, by recurrence.
  virtual const Norms& residuals() const = 0;
  // Ends the run.
  virtual Vectors best_correction() = 0;
};

std::unique_ptr<Krylov> start_cg(const Equation& equation);
std::unique_ptr<Krylov> start_minres(const Equation& equation);
std::unique_ptr<Krylov> start_gmres(const Equation& equation, int most_vectors);

}  // namespace pairmat::solving
