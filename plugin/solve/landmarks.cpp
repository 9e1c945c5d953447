// Eliminates the landmarks, a panel at a time. Only a panel's own small square comes to the host.
#include <algorithm>
#include <optional>

#include "plugin/solve/inverse.hpp"
#include "tiles/solve/landmark_stages.hpp"

namespace pairmat::solving {
namespace {

using Entry = Complex<double>;

// kPanel x kPanel, row by row.
struct Square {
  std::vector<Entry> entries = std::vector<Entry>(kPanel * kPanel, Entry(0));

  Entry& operator()(int i, int j) { return entries[i * kPanel + j]; }
  const Entry& operator()(int i, int j) const { return entries[i * kPanel + j]; }
};

struct PanelFactors {
  Square inverses[2];  // Of U, and of the transpose of L.
  std::vector<Entry> inverse_pivots = std::vector<Entry>(kPanel, Entry(0));
};

// In a definite matrix, the terms that elimination takes from a diagonal entry add up to less than
// it. Far more would cancel, and spoil the rest.
std::optional<PanelFactors> factor_square(Square a, const Square& given, int n) {
  constexpr double kMostGrowth = 8;
  PanelFactors factors;
  std::vector<double> taken(n);
  for (int k = 0; k < n; ++k) taken[k] = magnitude(given(k, k) - a(k, k));
  for (int k = 0; k < n; ++k) {
    const Entry inverse = reciprocal(a(k, k));
    if (!(taken[k] <= kMostGrowth * magnitude(given(k, k)) && std::isfinite(magnitude(inverse)))) {
      return std::nullopt;
    }
    factors.inverse_pivots[k] = inverse;
    for (int i = k + 1; i < n; ++i) {
      a(i, k) *= inverse;
      taken[i] += magnitude(a(i, k) * a(k, i));
      for (int j = k + 1; j < n; ++j) a(i, j) -= a(i, k) * a(k, j);
    }
    for (int j = k + 1; j < n; ++j) a(k, j) *= inverse;
  }
  for (const int side : {0, 1}) {
    Square& inverse = factors.inverses[side];
    for (int i = n - 1; i >= 0; --i) {
      inverse(i, i) = 1;
      for (int k = i + 1; k < n; ++k) {
        for (int j = k; j < n; ++j)
          inverse(i, j) -= (side == 0 ? a(i, k) : a(k, i)) * inverse(k, j);
      }
    }
  }
  return factors;
}

class Elimination {
 public:
  Elimination(const Workshop& shop, int wanted)
      : shop_(shop),
        launch_(shop.launch),
        components_(shop.problem.kernel.rows()),
        sides_(shop.problem.is_symmetric() ? 1 : 2),
        inverse_(launch_.scalars(kPanel * kPanel)) {
    const Index rows = shop.problem.rows();
    done_.pitch = static_cast<int>(parts_for(wanted, kPanel / components_) * kPanel);
    done_.inverse_pivots = launch_.scalars(done_.pitch);
    for (int side = 0; side < 2; ++side) {
      done_.tall[side] = side < sides_ ? launch_.scalars(rows * done_.pitch) : done_.tall[0];
      if (side < sides_) panels_[side] = launch_.scalars(rows * kPanel);
    }
  }

  bool add_panel(int points) {
    const int unknowns = points * components_;
    for (int side = 0; side < sides_; ++side) {
      launch_.queue.clear(panels_[side].as(), panels_[side].bytes);
      shop_.fill(groups(side, done_.points, points), stack(side, done_.points));
    }
    const Square given = own_square(unknowns);
    for (int side = 0; side < sides_; ++side) {
      shop_.deflate(groups(side, 0, points), stack(side, 0), done_);
    }
    const std::optional<PanelFactors> factors =
        factor_square(own_square(unknowns), given, unknowns);
    if (!factors) return false;
    send(launch_.scalar_at(done_.inverse_pivots, done_.depth), factors->inverse_pivots);
    for (int side = 0; side < sides_; ++side) {
      send(inverse_.as(), factors->inverses[side].entries);
      launch_(AddPanel{panels_[side].as(), inverse_.as(), done_.tall[side].as(), done_.pitch,
                       done_.depth, done_.points * components_, unknowns},
              shop_.problem.rows());
    }
    done_.points += points;
    done_.depth += kPanel;
    return true;
  }

  Landmarks finish() const {
    launch_.queue.wait();
    return done_.points > 0 ? done_ : Landmarks{};
  }

 private:
  // The panel's points against all from `first` on, which are the rows on side 0.
  Groups groups(int side, int first, int points) const {
    const int* places = shop_.ordering.all_places().as<int>();
    Groups result{places + first,
                  places + done_.points,
                  shop_.ordering.order().as<int>(),
                  shop_.problem.sources->count() - first,
                  points,
                  1,
                  false};
    if (side == 1) {
      std::swap(result.rows, result.columns);
      std::swap(result.row_count, result.column_count);
    }
    return result;
  }

  Strided stack(int side, Index first) const {
    return {launch_.scalar_at(panels_[side], first * components_ * kPanel), side == 0 ? kPanel : 1,
            side == 0 ? 1 : kPanel, launch_.scalar_type()};
  }

  Square own_square(int unknowns) const {
    const int parts = launch_.is_complex ? 2 : 1;
    std::vector<double> numbers(static_cast<std::size_t>(unknowns) * kPanel * parts);
    launch_.queue.copy(numbers.data(), stack(0, done_.points).data,
                       numbers.size() * sizeof(double));
    Square square;
    for (int k = 0; k < unknowns * kPanel; ++k) {
      square.entries[k] = {numbers[k * parts], parts == 2 ? numbers[2 * k + 1] : 0};
    }
    return square;
  }

  void send(void* to, const std::vector<Entry>& entries) const {
    std::vector<double> numbers;
    for (const Entry& entry : entries) {
      numbers.push_back(entry.re);
      if (launch_.is_complex) numbers.push_back(entry.im);
    }
    launch_.queue.copy(to, numbers.data(), numbers.size() * sizeof(double));
  }

  const Workshop& shop_;
  const Launcher& launch_;
  int components_;
  int sides_;
  Buffer inverse_;
  TwoSides panels_;
  Landmarks done_;
};

}  // namespace

Landmarks eliminate_landmarks(const Workshop& shop, int wanted) {
  const int each = kPanel / shop.problem.kernel.rows();
  if (wanted == 0 || each == 0) return {};
  Elimination elimination(shop, wanted);
  for (int done = 0; done < wanted && elimination.add_panel(std::min(each, wanted - done));
       done += each) {
    shop.pulse.beat();
  }
  return elimination.finish();
}

}  // namespace pairmat::solving
