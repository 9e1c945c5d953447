#include <cmath>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

using Indices = std::vector<Index>;

Pattern by_brute_force(double radius, const Dense& sources, const Dense& targets) {
  Pattern pattern{{0}, {}};
  for (Index i = 0; i < targets.rows; ++i) {
    for (Index j = 0; j < sources.rows; ++j) {
      double sum = 0;
      for (Index k = 0; k < sources.columns; ++k) sum += std::norm(targets(i, k) - sources(j, k));
      if (std::sqrt(sum) <= radius) pattern.columns.push_back(j);
    }
    pattern.row_offsets.push_back(std::ssize(pattern.columns));
  }
  return pattern;
}

// Clusters of very different sizes, the smallest all duplicates.
Dense clustered(Index count, Index dimension, unsigned seed) {
  const Dense noise = Dense::random(count, dimension, false, seed);
  const double sizes[] = {1, 0x1p-4, 0x1p-20, 0};
  return {count, dimension,
          [&](Index i, Index k) { return i % 4 * 0.25 + sizes[i % 4] * noise(i, k); }};
}

TEST(PairsWithin, MatchesBruteForceInAnyDimensionAndUnits) {
  for (const Index dimension : {1, 2, 3, 20}) {
    const Dense sources = clustered(150, dimension, 1);
    const Dense targets = clustered(40, dimension, 2);
    for (const double radius : {0.0, 1e-6, 0.25, 2.0, HUGE_VAL}) {
      const Pattern apart = by_brute_force(radius, sources, targets);
      for (const double unit : {1.0, 0x1p-700, 0x1p700}) {
        const Pattern found = library().pairs_within(unit * radius, (unit * sources).array(),
                                                     (unit * targets).array());
        EXPECT_EQ(found.row_offsets, apart.row_offsets) << dimension << " " << radius;
        EXPECT_EQ(found.columns, apart.columns) << dimension << " " << radius;
      }
      EXPECT_EQ(library().pairs_within(radius, sources.array()).columns,
                by_brute_force(radius, sources, sources).columns);
    }
  }
}

TEST(PairsWithin, APairAtExactlyTheRadiusIsIn) {
  // The square of this root is below 3.
  const Array corners(std::vector<double>{0, 0, 0, 1, 1, 1}, 3);
  EXPECT_EQ(library().pairs_within(std::sqrt(3.0), corners).columns, (Indices{0, 1, 0, 1}));
  EXPECT_EQ(library().pairs_within(std::nextafter(std::sqrt(3.0), 0), corners).columns,
            (Indices{0, 1}));
}

TEST(PairsWithin, CountsPastThirtyTwoBits) {
  const double origin = 0;
  const Index n = 100'000;
  Indices offsets(n + 1);
  library().check(pairmat_pairs_within(&Array(&origin, n, 1, 0, 0).c_array(), nullptr, 1,
                                       offsets.data(), nullptr));
  EXPECT_EQ(offsets.back(), n * n);
}

TEST(PairsWithin, NoSourcesGiveEmptyRows) {
  EXPECT_EQ(library().pairs_within(1, counting(0), counting(2)).row_offsets, (Indices{0, 0, 0}));
}

TEST(PairsWithin, BadInputIsNamed) {
  const auto invalid = [](double radius, const Array& sources, const Array& targets,
                          const std::string& word) {
    return refused([&] { library().pairs_within(radius, sources, targets); },
                   PAIRMAT_INVALID_ARGUMENT, {word});
  };
  EXPECT_TRUE(invalid(-1, counting(3), {}, "radius"));
  EXPECT_TRUE(invalid(NAN, counting(3), {}, "radius"));
  EXPECT_TRUE(invalid(1, std::vector<double>{0, 1, NAN}, {}, "2"));
  EXPECT_TRUE(invalid(1, counting(3), Array(counting(7), 7), "7"));
}

TEST(PairsWithin, OffsetsForAnotherRadiusCannotOverrunTheColumns) {
  const Array points = counting(50);
  Pattern pattern = library().pairs_within(1, points);
  EXPECT_EQ(pairmat_pairs_within(&points.c_array(), nullptr, 9, pattern.row_offsets.data(),
                                 pattern.columns.data()),
            PAIRMAT_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace pairmat::test
