#include "tests/plugin/problems.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace pairmat::test {
namespace {

using std::numbers::pi;

// One entry of one pair's block.
struct Entry {
  const Dense& targets;
  const Dense& sources;
  Index target;
  Index source;
  Index row;
  Index column;

  double p(Index k) const { return targets(target, k).real(); }
  double q(Index k) const { return sources(source, k).real(); }
  double d(Index k) const { return p(k) - q(k); }
  double r() const { return std::sqrt(d(0) * d(0) + d(1) * d(1) + d(2) * d(2)); }
};

Problem tabulate(const char* kernel, const Dense& sources, Targets targets, Index block_rows,
                 Index block_columns, const std::function<Number(const Entry&)>& formula) {
  Options options;
  options.kernel = kernel;
  options.sources = sources.array();
  if (targets != nullptr) options.targets = targets->array();
  const Dense& rows = targets != nullptr ? *targets : sources;
  Dense matrix(rows.rows * block_rows, sources.rows * block_columns, [&](Index i, Index j) {
    return formula(
        {rows, sources, i / block_rows, j / block_columns, i % block_rows, j % block_columns});
  });
  return {options, std::move(matrix), block_rows, block_columns};
}

Number spread(const Dense& values, Index index, Index count) {
  return values(index / (count / values.rows));
}

}  // namespace

Dense cloud(Index count, double start) {
  // Steps of 1/g, 1/g² and 1/g³, where g⁴ = g + 1, fill the cube evenly.
  const double g = 1.2207440846057596;
  return {count, 3, [&](Index i, Index k) { return std::fmod(start + i / std::pow(g, k + 1), 1); }};
}

void Problem::scale(const Dense& left, const Dense& weights) {
  if (left.rows > 0) options.left = left.array();
  if (weights.rows > 0) options.weights = weights.array();
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) {
      if (left.rows > 0) matrix(i, j) *= spread(left, i, matrix.rows);
      if (weights.rows > 0) matrix(i, j) *= spread(weights, j, matrix.columns);
    }
  }
}

void Problem::correct(const Pattern& pattern, const Dense& values, bool replaces) {
  options.correction_pattern = pattern;
  options.correction_values = values.array();
  options.correction_replaces = replaces;
  const auto each_entry = [&](auto change) {
    for (Index i = 0; i < targets(); ++i) {
      for (Index e = pattern.row_offsets[i]; e < pattern.row_offsets[i + 1]; ++e) {
        for (Index c = 0; c < values.columns; ++c) {
          change(matrix(i * block_rows + c / block_columns,
                        pattern.columns[e] * block_columns + c % block_columns),
                 values(e, c));
        }
      }
    }
  };
  if (replaces) each_entry([](Number& entry, Number) { entry = 0; });
  each_entry([](Number& entry, Number value) { entry += value; });
}

void Problem::shift(const Dense& shift) {
  options.shift = shift.array();
  for (Index i = 0; i < matrix.rows; ++i) matrix(i, i) += spread(shift, i, matrix.rows);
}

void Problem::add_every_part(bool complex, bool replaces) {
  scale(Dense::random(matrix.rows, 1, complex, 11), Dense::random(sources(), 1, complex, 12));
  const Pattern pattern = scattered_pattern(targets(), sources());
  const Index entries = pattern.row_offsets.back();
  correct(pattern, Dense::random(entries, block_rows * block_columns, complex, 13), replaces);
  if (targets() == sources() && block_rows == block_columns) {
    shift(Dense::random(targets(), 1, complex, 14));
  }
}

Pattern scattered_pattern(Index targets, Index sources) {
  std::mt19937 bits(5);
  Pattern pattern{{0}, {}};
  for (Index i = 0; i < targets; ++i) {
    const Index first = static_cast<Index>(bits()) % sources;
    const Index row[] = {first, i % sources, first, static_cast<Index>(bits()) % sources};
    pattern.columns.insert(pattern.columns.end(), row, row + i % 5);
    pattern.row_offsets.push_back(std::ssize(pattern.columns));
  }
  return pattern;
}

Problem gaussian(const Dense& sources, Targets targets, double lengthscale) {
  Problem problem = tabulate("gaussian", sources, targets, 1, 1, [&](const Entry& e) {
    return 1.5 * std::exp(-e.r() * e.r() / (2 * lengthscale * lengthscale));
  });
  problem.options.parameters = {{"lengthscale", lengthscale}, {"variance", 1.5}};
  return problem;
}

Problem helmholtz(const Dense& sources) {
  const Number k(2.5, 1);
  Problem problem = tabulate("helmholtz", sources, nullptr, 1, 1, [&](const Entry& e) {
    return e.r() == 0 ? 0 : std::exp(Number(0, e.r()) * k) / (4 * pi * e.r());
  });
  problem.options.parameters = {{"k", k}};
  return problem;
}

Problem stokeslet(const Dense& sources) {
  return tabulate("stokeslet", sources, nullptr, 3, 3, [](const Entry& e) {
    const double r = e.r();
    const double identity = e.row == e.column ? 1 : 0;
    return r == 0 ? 0 : (identity / r + e.d(e.row) * e.d(e.column) / (r * r * r)) / (8 * pi);
  });
}

Problem gaussian_gradient(const Dense& sources, Targets targets) {
  Problem problem = tabulate("gaussian", sources, targets, 3, 1, [](const Entry& e) {
    return -4 * e.d(e.row) * std::exp(-2 * e.r() * e.r());
  });
  problem.options.parameters = {{"lengthscale", 0.5}};
  problem.options.target_derivative = PAIRMAT_GRADIENT;
  return problem;
}

Problem skewed_wave(const Dense& sources, Targets targets, double wavenumber) {
  const Dense charge(sources.rows, 1, [&](Index j, Index) { return 1.0 + sources(j, 2); });
  Problem problem = tabulate(
      "exp(1i*k*r) * (q.charge + p[0] - q[1]/2)", sources, targets, 1, 1, [&](const Entry& e) {
        return std::polar(1.0, wavenumber * e.r()) * (1 + e.q(2) + e.p(0) - e.q(1) / 2);
      });
  problem.options.parameters = {{"k", wavenumber}};
  problem.options.sources.attributes = {{"charge", charge.array()}};
  return problem;
}

std::vector<Problem> every_kind() {
  const Dense few = cloud(45, 0.1);
  const Dense more = cloud(139, 0.3);
  return {gaussian(cloud(131)),
          gaussian(cloud(70), &more),
          helmholtz(cloud(67)),
          skewed_wave(cloud(77)),
          skewed_wave(more, &few),
          stokeslet(cloud(37)),
          gaussian_gradient(cloud(53), &few)};
}

}  // namespace pairmat::test
