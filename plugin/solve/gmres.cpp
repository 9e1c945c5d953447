// One cycle of GMRES, preconditioned on the right so that it minimises the true residual.
#include <cmath>
#include <deque>

#include "plugin/solve/krylov.hpp"

namespace pairmat::solving {
namespace {

// One right-hand side's Hessenberg matrix, reduced to triangular form by rotations as it grows.
class LeastSquares {
 public:
  explicit LeastSquares(double norm) : right_{norm} {}

  double residual() const { return std::abs(right_.back()); }

  // Declines a column that depends on the earlier ones.
  bool add(Factors column, double below) {
    constexpr double kRoundingLevel = 1e-15;
    double length = below;
    for (const std::complex<double>& entry : column) length = std::hypot(length, std::abs(entry));
    for (std::size_t k = 0; k < rotations_.size(); ++k)
      rotations_[k].turn(column[k], column[k + 1]);
    const double pivot = std::hypot(std::abs(column.back()), below);
    if (pivot <= kRoundingLevel * length) return false;
    rotations_.push_back({column.back() / pivot, below / pivot});
    column.back() = pivot;
    columns_.push_back(std::move(column));
    right_.emplace_back(0);
    rotations_.back().turn(right_[right_.size() - 2], right_.back());
    return true;
  }

  Factors solution() const {
    Factors y(right_.begin(), right_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j].real();
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    std::complex<double> cosine;
    double sine;

    void turn(std::complex<double>& upper, std::complex<double>& lower) const {
      const std::complex<double> turned = std::conj(cosine) * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = turned;
    }
  };

  std::vector<Factors> columns_;
  std::vector<Rotation> rotations_;
  Factors right_;
};

class Gmres final : public Krylov {
 public:
  Gmres(const Equation& equation, int most_vectors)
      : equation_(equation),
        space_(equation.space),
        most_vectors_(most_vectors),
        scratch_(space_.take()),
        norms_(equation.norms),
        fits_(norms_.begin(), norms_.end()) {
    Factors scales = space_.all(0);
    for (Index c = 0; c < space_.columns(); ++c) scales[c] = is_active(c) ? 1 / norms_[c] : 0;
    space_.combine(basis_.emplace_back(space_.take()), {{scales, &equation.residual}});
  }

  // Classical Gram-Schmidt twice is as orthogonal as the modified kind, and waits only twice.
  Health step() override {
    const std::size_t known = basis_.size();
    if (equation_.precondition) equation_.precondition(basis_.back(), scratch_);
    const Vectors& input = equation_.precondition ? scratch_ : basis_.back();
    const Vectors& fresh = basis_.emplace_back(space_.take());
    equation_.multiply(input, fresh);
    const std::vector<Factors> first = overlaps();
    subtract(first, space_.all(1));
    const std::vector<Factors> second = overlaps();
    Factors scales = space_.all(0);
    Health health = std::ssize(basis_) > most_vectors_ ? Health::spent : Health::well;
    for (Index c = 0; c < space_.columns(); ++c) {
      if (!is_active(c)) continue;
      double square = second[known][c].real();
      if (!std::isfinite(square)) return Health::not_finite;
      Factors column(known);
      for (std::size_t k = 0; k < known; ++k) {
        column[k] = first[k][c] + second[k][c];
        square -= std::norm(second[k][c]);
      }
      const double length = std::sqrt(std::max(square, 0.0));
      if (!fits_[c].add(std::move(column), length)) health = Health::spent;
      norms_[c] = fits_[c].residual();
      if (is_active(c) && length > 0) scales[c] = 1 / length;
    }
    subtract(second, scales);
    return health;
  }

  const Norms& residuals() const override { return norms_; }

  Vectors best_correction() override {
    std::vector<Space::Term> terms;
    for (const Vectors& vectors : basis_) terms.push_back({space_.all(0), &vectors});
    for (Index c = 0; c < space_.columns(); ++c) {
      const Factors y = fits_[c].solution();
      for (std::size_t k = 0; k < y.size(); ++k) terms[k].factors[c] = y[k];
    }
    space_.combine(scratch_, terms);
    if (!equation_.precondition) return std::move(scratch_);
    equation_.precondition(scratch_, basis_.back());
    return std::move(basis_.back());
  }

 private:
  bool is_active(Index column) const { return norms_[column] > equation_.targets[column]; }

  // Of the last vector with each, itself included.
  std::vector<Factors> overlaps() {
    std::vector<Space::Pair> pairs;
    for (const Vectors& vectors : basis_) pairs.push_back({&vectors, &basis_.back()});
    return space_.dots(pairs);
  }

  // Takes its overlaps with the others out of the last vector, and scales it.
  void subtract(const std::vector<Factors>& overlaps, const Factors& scales) const {
    std::vector<Space::Term> terms{{scales, &basis_.back()}};
    for (std::size_t k = 0; k + 1 < basis_.size(); ++k) {
      Factors& factors = terms.emplace_back(Space::Term{overlaps[k], &basis_[k]}).factors;
      for (Index c = 0; c < space_.columns(); ++c) factors[c] *= -scales[c];
    }
    space_.combine(basis_.back(), terms);
  }

  const Equation& equation_;
  Space& space_;
  int most_vectors_;
  Vectors scratch_;
  std::deque<Vectors> basis_;
  Norms norms_;
  std::vector<LeastSquares> fits_;
};

}  // namespace

std::unique_ptr<Krylov> start_gmres(const Equation& equation, int most_vectors) {
  return std::make_unique<Gmres>(equation, most_vectors);
}

}  // namespace pairmat::solving
