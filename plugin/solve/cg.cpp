// Preconditioned conjugate gradients. A and M may each be positive or negative definite.
#include <cmath>

#include "plugin/solve/smoothed.hpp"

namespace pairmat::solving {
namespace {

// A value of xᴴAx, which for a definite A is real and keeps its sign.
Health health_of_form(std::complex<double> value, double earlier) {
  constexpr double kLargestImaginaryPart = 1e-2;  // Far above the error of any product.
  if (!std::isfinite(std::abs(value))) return Health::not_finite;
  const bool real = std::abs(value.imag()) < kLargestImaginaryPart * std::abs(value.real());
  const bool same_sign = earlier == 0 || (earlier > 0) == (value.real() > 0);
  return real && same_sign ? Health::well : Health::unsuited;
}

class ConjugateGradients final : public Smoothed {
 public:
  explicit ConjugateGradients(const Equation& equation)
      : Smoothed(equation),
        direction_(space_.take()),
        image_(space_.take()),
        energies_(space_.columns()),
        curvatures_(space_.columns()) {}

  Health step() override {
    if (const Health health = turn(); health != Health::well) return health;
    equation_.multiply(direction_, image_);
    const Factors curvatures = space_.dots({{&direction_, &image_}})[0];
    Factors forward = space_.all(0);
    Factors backward = space_.all(0);
    for (Index c = 0; c < space_.columns(); ++c) {
      if (!is_active(c)) continue;
      const Health health = health_of_form(curvatures[c], curvatures_[c]);
      if (health != Health::well) return health;
      curvatures_[c] = curvatures[c].real();
      forward[c] = energies_[c] / curvatures_[c];
      backward[c] = -forward[c];
    }
    space_.combine(iterate_, {{space_.all(1), &iterate_}, {forward, &direction_}});
    space_.combine(residual_, {{space_.all(1), &residual_}, {backward, &image_}});
    return smooth();
  }

 private:
  // Finds the next direction.
  Health turn() {
    const Vectors& descent = *preconditioned(&residual_, image_);
    const Factors energies = space_.dots({{&residual_, &descent}})[0];
    Factors kept = space_.all(0);
    Factors added = space_.all(0);
    for (Index c = 0; c < space_.columns(); ++c) {
      if (!is_active(c)) continue;
      const Health health = health_of_form(energies[c], energies_[c]);
      if (health != Health::well) return health;
      kept[c] = energies_[c] != 0 ? energies[c].real() / energies_[c] : 0;
      added[c] = 1;
      energies_[c] = energies[c].real();
    }
    space_.combine(direction_, {{kept, &direction_}, {added, &descent}});
    return Health::well;
  }

  Vectors direction_;
  Vectors image_;
  Norms energies_;    // rᴴMr
  Norms curvatures_;  // pᴴAp
};

}  // namespace

std::unique_ptr<Krylov> start_cg(const Equation& equation) {
  return std::make_unique<ConjugateGradients>(equation);
}

}  // namespace pairmat::solving
