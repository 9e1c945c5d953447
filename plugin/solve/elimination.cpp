#include "plugin/solve/elimination.hpp"

#include <cmath>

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

// Leaves L below the diagonal, D on it and U above. In a definite matrix, the terms that
// elimination takes from a diagonal entry add up to less than it. Far more would cancel, and spoil
// the rest.
bool factor(Square& a, const Square& given, int n, const Slack& slack, double most_growth) {
  std::vector<double> taken(n);
  for (int k = 0; k < n; ++k) taken[k] = magnitude(given(k, k) - a(k, k));
  for (int k = 0; k < n; ++k) {
    a(k, k) *= 1 + std::fmax(slack.of_pivot - slack.unneeded / magnitude(a(k, k)), 0);
    a(k, k) += slack.of_diagonal * given(k, k);
    const Entry inverse = reciprocal(a(k, k));
    if (taken[k] > most_growth * magnitude(given(k, k)) || !std::isfinite(magnitude(inverse)))
      return false;
    for (int i = k + 1; i < n; ++i) {
      a(i, k) *= inverse;
      taken[i] += magnitude(a(i, k) * a(k, i));
      for (int j = k + 1; j < n; ++j) a(i, j) -= a(i, k) * a(k, j);
    }
    for (int j = k + 1; j < n; ++j) a(k, j) *= inverse;
  }
  return true;
}

// Of U on side 0, and of the transpose of L on side 1.
Square inverse_triangle(const Square& factors, int n, int side) {
  Square inverse;
  for (int i = n - 1; i >= 0; --i) {
    inverse(i, i) = 1;
    for (int k = i + 1; k < n; ++k) {
      const Entry factor = side == 0 ? factors(i, k) : factors(k, i);
      for (int j = k; j < n; ++j) inverse(i, j) -= factor * inverse(k, j);
    }
  }
  return inverse;
}

// The two that lie one after the other.
std::array<Square, 2> fetch_squares(const Launcher& launch, const Buffer& on_device) {
  constexpr int kEach = kPanel * kPanel;
  const std::vector<double> numbers = download<double>(launch.queue, on_device);
  std::array<Square, 2> squares;
  for (int k = 0; k < 2 * kEach; ++k) {
    squares[k / kEach].entries[k % kEach] =
        launch.is_complex ? Entry{numbers[2 * k], numbers[2 * k + 1]} : Entry(numbers[k]);
  }
  return squares;
}

double frobenius_norm(const Square& square) {
  double norm = 0;
  for (const Entry& entry : square.entries) norm = std::hypot(norm, modulus(entry));
  return norm;
}

}  // namespace

void send(const Launcher& launch, void* to, const std::vector<Complex<double>>& entries) {
  std::vector<double> numbers;
  for (const Entry& entry : entries) {
    numbers.push_back(entry.re);
    if (launch.is_complex) numbers.push_back(entry.im);
  }
  launch.queue.copy(to, numbers.data(), numbers.size() * sizeof(double));
}

void deflate(const Launcher& launch, const Groups& groups, const Strided& stack,
             const Eliminated& eliminated, int components) {
  if (eliminated.depth == 0) return;
  const Deflate stage{groups,
                      stack,
                      eliminated.tall[0].as(),
                      eliminated.tall[1].as(),
                      eliminated.inverse_pivots.as(),
                      eliminated.pitch,
                      eliminated.depth,
                      components};
  launch(stage, groups.count * stage.tiles_each());
}

Elimination::Elimination(const Launcher& launch, const Form& form, int panels)
    : launch_(launch),
      form_(form),
      sides_(form.symmetric ? 1 : 2),
      rows_(Index{form.all.row_count} * form.components),
      square_(launch.scalars(2 * kPanel * kPanel)) {
  done_.pitch = panels * kPanel;
  done_.inverse_pivots = launch.scalars(done_.pitch);
  for (int side = 0; side < 2; ++side) {
    done_.tall[side] = side < sides_ ? launch.scalars(rows_ * done_.pitch) : done_.tall[0];
    if (side < sides_) panels_[side] = launch.scalars(rows_ * kPanel);
  }
}

Strided Elimination::stack(int side) const {
  return {panels_[side].as(), side == 0 ? kPanel : 1, side == 0 ? 1 : kPanel,
          launch_.scalar_type()};
}

bool Elimination::add_panel(const int* points, int count, const Fill& fill) {
  constexpr double kMostGrowth = 1e4;
  const int n = count * form_.components;
  const auto keep_square = [&](int which) {
    launch_(PickRows{panels_[0].as(), points, launch_.scalar_at(square_, which * kPanel * kPanel),
                     form_.components},
            n * kPanel);
  };
  launch_.queue.clear(square_.as(), square_.bytes);
  for (int side = 0; side < sides_; ++side) {
    Groups groups = form_.all;
    groups.columns = points;
    groups.column_count = count;
    if (side == 1) {
      std::swap(groups.rows, groups.columns);
      std::swap(groups.row_count, groups.column_count);
    }
    launch_.queue.clear(panels_[side].as(), panels_[side].bytes);
    fill(side, groups, stack(side));
    if (side == 0) keep_square(0);
    deflate(launch_, groups, stack(side), done_, form_.components);
  }
  keep_square(1);
  auto [given, own] = fetch_squares(launch_, square_);
  if (!factor(own, given, n, form_.slack, form_.inverts ? INFINITY : kMostGrowth)) return false;

  std::vector<Entry> inverse_pivots;
  for (int k = 0; k < kPanel; ++k) {
    done_.pivots.push_back(k < n ? own(k, k) : Entry(1));
    inverse_pivots.push_back(reciprocal(done_.pivots.back()));
  }
  send(launch_, launch_.scalar_at(done_.inverse_pivots, done_.depth), inverse_pivots);
  for (int side = 0; side < sides_; ++side) {
    send(launch_, square_.as(), inverse_triangle(own, n, side).entries);
    launch_(AddPanel{panels_[side].as(), square_.as(), done_.tall[side].as(), done_.pitch,
                     done_.depth, form_.inverts},
            rows_);
  }
  done_.depth += kPanel;
  return true;
}

// For a definite matrix the norm can only fall.
bool Elimination::confirm_panel(const int* points, int count, const Fill& fill) {
  constexpr double kMostGrowth = 1.01;
  const Groups groups{points, points, form_.all.order, count, count, 1, false};
  const Strided rest{launch_.scalar_at(square_, kPanel * kPanel), kPanel, 1, launch_.scalar_type()};
  launch_.queue.clear(square_.as(), square_.bytes);
  fill(0, groups, rest);
  launch_.queue.copy(square_.as(), rest.data, square_.bytes / 2);
  deflate(launch_, groups, rest, done_, form_.components);
  const auto [given, left] = fetch_squares(launch_, square_);
  if (frobenius_norm(left) <= kMostGrowth * frobenius_norm(given)) return true;
  done_.depth -= kPanel;
  done_.pivots.resize(done_.depth);
  return false;
}

const Eliminated& Elimination::result() const {
  launch_.queue.wait();
  return done_;
}

}  // namespace pairmat::solving
