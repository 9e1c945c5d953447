// Paige and Saunders' MINRES, for a Hermitian A and a positive definite M.
#include <cmath>

#include "plugin/solve/smoothed.hpp"

namespace pairmat::solving {
namespace {

// One column's Lanczos matrix, reduced to triangular form by reflections as it grows.
struct LanczosColumn {
  double beta = 0;  // The latest two entries beside the diagonal.
  double earlier_beta = 0;
  double cosine = -1;
  double sine = 0;
  double above = 0;  // What the reflections so far leave in the next column, above the diagonal.
  double two_above = 0;
  double remainder = 0;  // The residual's norm in M's inner product.
};

class Minres final : public Smoothed {
 public:
  explicit Minres(const Equation& equation)
      : Smoothed(equation),
        lanczos_(space_.copy_of(equation.residual)),
        earlier_lanczos_(space_.take()),
        direction_(space_.zeros()),
        earlier_direction_(space_.zeros()),
        unit_(space_.take()),
        image_(space_.take()),
        columns_(space_.columns()) {}

  Health step() override {
    if (scaled_ == nullptr) {
      if (const Health health = measure(); health != Health::well) return health;
      for (LanczosColumn& column : columns_) column.remainder = column.beta;
    }
    for (Index c = 0; c < space_.columns(); ++c) {
      if (is_active(c) && columns_[c].beta == 0) return Health::spent;
    }
    const Factors diagonal = extend();
    const Health health = measure();
    return health != Health::well ? health : advance(diagonal);
  }

 private:
  template <class Factor>
  Factors each_active(const Factor& factor) const {
    Factors factors = space_.all(0);
    for (Index c = 0; c < space_.columns(); ++c) {
      if (is_active(c)) factors[c] = factor(columns_[c], c);
    }
    return factors;
  }

  // Finds the latest Lanczos vector's length.
  Health measure() {
    scaled_ = preconditioned(&lanczos_, image_);
    const Factors squares = space_.dots({{&lanczos_, scaled_}})[0];
    for (Index c = 0; c < space_.columns(); ++c) {
      if (!is_active(c)) continue;
      if (!std::isfinite(squares[c].real())) return Health::not_finite;
      if (squares[c].real() < 0) return Health::unsuited;
      columns_[c].earlier_beta = std::exchange(columns_[c].beta, std::sqrt(squares[c].real()));
    }
    return Health::well;
  }

  // Finds the next Lanczos vector, and returns the matrix's new diagonal entry.
  Factors extend() {
    using Column = const LanczosColumn&;
    space_.combine(unit_, {{each_active([](Column s, Index) { return 1 / s.beta; }), scaled_}});
    equation_.multiply(unit_, image_);
    const Factors back = each_active(
        [](Column s, Index) { return s.earlier_beta != 0 ? -s.beta / s.earlier_beta : 0; });
    space_.combine(earlier_lanczos_, {{back, &earlier_lanczos_}, {space_.all(1), &image_}});
    std::swap(lanczos_, earlier_lanczos_);
    Factors diagonal = space_.dots({{&unit_, &lanczos_}})[0];
    const Factors along =
        each_active([&](Column s, Index c) { return -diagonal[c].real() / s.beta; });
    space_.combine(lanczos_, {{space_.all(1), &lanczos_}, {along, &earlier_lanczos_}});
    return diagonal;
  }

  Health advance(const Factors& diagonal) {
    const Factors zero = space_.all(0);
    std::vector<Space::Term> direction{
        {zero, &earlier_direction_}, {zero, &direction_}, {zero, &unit_}};
    std::vector<Space::Term> residual{{space_.all(1), &residual_}, {zero, &lanczos_}};
    Factors length = zero;
    for (Index c = 0; c < space_.columns(); ++c) {
      if (!is_active(c)) continue;
      LanczosColumn& s = columns_[c];
      const double alpha = diagonal[c].real();
      const double unreflected = s.sine * s.above - s.cosine * alpha;
      const double pivot = std::hypot(unreflected, s.beta);
      if (pivot == 0) return Health::spent;
      direction[0].factors[c] = -s.two_above / pivot;
      direction[1].factors[c] = -(s.cosine * s.above + s.sine * alpha) / pivot;
      direction[2].factors[c] = 1 / pivot;
      s.two_above = s.sine * s.beta;
      s.above = -s.cosine * s.beta;
      s.cosine = unreflected / pivot;
      s.sine = s.beta / pivot;
      length[c] = s.cosine * s.remainder;
      s.remainder *= s.sine;
      residual[0].factors[c] = s.sine * s.sine;
      residual[1].factors[c] = -length[c] / pivot;
    }
    space_.combine(earlier_direction_, direction);
    std::swap(direction_, earlier_direction_);
    space_.combine(iterate_, {{space_.all(1), &iterate_}, {length, &direction_}});
    space_.combine(residual_, residual);
    return smooth();
  }

  Vectors lanczos_;  // These two are not normalised.
  Vectors earlier_lanczos_;
  Vectors direction_;
  Vectors earlier_direction_;
  Vectors unit_;
  Vectors image_;
  const Vectors* scaled_ = nullptr;  // M times the latest Lanczos vector.
  std::vector<LanczosColumn> columns_;
};

}  // namespace

std::unique_ptr<Krylov> start_minres(const Equation& equation) {
  return std::make_unique<Minres>(equation);
}

}  // namespace pairmat::solving
