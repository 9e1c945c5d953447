#include "plugin/solve/smoothed.hpp"

#include <cmath>

namespace pairmat::solving {

Smoothed::Smoothed(const Equation& equation)
    : equation_(equation),
      space_(equation.space),
      iterate_(space_.zeros()),
      residual_(space_.copy_of(equation.residual)),
      best_(space_.zeros()),
      best_residual_(space_.copy_of(equation.residual)),
      norms_(equation.norms) {}

const Vectors* Smoothed::preconditioned(const Vectors* x, Vectors& room) const {
  if (!equation_.precondition) return x;
  if (!room) room = space_.take();
  equation_.precondition(*x, room);
  return &room;
}

Health Smoothed::smooth() {
  // Squares that differ by more, or lie closer, leave the step to rounding errors.
  constexpr double kResolved = 1e-8;
  const auto products = space_.dots({{&residual_, &residual_},
                                     {&residual_, &best_residual_},
                                     {&best_residual_, &best_residual_}});
  Factors kept = space_.all(1);
  Factors taken = space_.all(0);
  Norms norms = norms_;
  for (Index c = 0; c < space_.columns(); ++c) {
    if (!is_active(c)) continue;
    const double fresh = products[0][c].real();
    const double mixed = products[1][c].real();
    const double old = products[2][c].real();
    if (!std::isfinite(fresh)) return Health::not_finite;
    const double apart = fresh - 2 * mixed + old;
    double share = fresh < old ? 1 : 0;
    double square = std::min(fresh, old);
    if (fresh > kResolved * old && apart > kResolved * old) {
      share = (old - mixed) / apart;
      square = std::max(old - share * (old - mixed), kResolved * square);
    }
    kept[c] = 1 - share;
    taken[c] = share;
    norms[c] = std::sqrt(square);
  }
  norms_ = norms;
  space_.combine(best_, {{kept, &best_}, {taken, &iterate_}});
  space_.combine(best_residual_, {{kept, &best_residual_}, {taken, &residual_}});
  return Health::well;
}

}  // namespace pairmat::solving
