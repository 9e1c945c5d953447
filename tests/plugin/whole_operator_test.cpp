// Every part of Y <- alpha * op(left * K * weights + shift + S) * X + beta * Y, against dense
// matrices.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Parts, every_backend());
PAIRMAT_SUITE(Vectors, every_backend());
PAIRMAT_SUITE(Entries, every_backend());
PAIRMAT_SUITE(Property, every_backend());

const Dense kAbsent(0, 1);

std::vector<Problem> with_every_part(bool replaces) {
  std::vector<Problem> problems = every_kind();
  for (Problem& problem : problems) problem.add_every_part(problem.matrix.is_complex(), replaces);
  return problems;
}

TEST_P(Parts, TheKernelAlone) {
  for (const Problem& problem : every_kind()) {
    const Operator op = make(problem.options);
    EXPECT_TRUE(multiplies_like(op, problem.matrix));
    const pairmat_shape shape = op.shape();
    EXPECT_EQ(shape.targets, problem.targets());
    EXPECT_EQ(shape.sources, problem.sources());
    EXPECT_EQ(shape.block_rows, problem.block_rows);
    EXPECT_EQ(shape.block_columns, problem.block_columns);
    EXPECT_EQ(shape.is_complex != 0, problem.matrix.is_complex());
    EXPECT_EQ(shape.is_symmetric != 0,
              within(1e-15, problem.matrix.under(PAIRMAT_TRANSPOSE), problem.matrix));
    EXPECT_EQ(shape.dimension, 3);
    EXPECT_EQ(shape.precision, GetParam().precision);
    EXPECT_EQ(shape.device_index >= 0, on_gpu());
  }
}

TEST_P(Parts, EachDiagonalTakesOneValueOrOneAPointOrOneAComponent) {
  for (const Index count : {1, 37, 111}) {
    for (const bool complex : {false, true}) {
      std::vector<Problem> problems(3, stokeslet(cloud(37)));
      const Dense values = Dense::random(count, 1, complex, 7);
      problems[0].scale(values, kAbsent);
      problems[1].scale(kAbsent, values);
      problems[2].shift(values);
      for (const Problem& problem : problems) {
        EXPECT_TRUE(multiplies_like(make(problem.options), problem.matrix)) << count << " values";
      }
    }
  }
}

TEST_P(Parts, AllTogether) {
  for (const bool replaces : {false, true}) {
    for (const Problem& problem : with_every_part(replaces)) {
      const Operator op = make(problem.options);
      EXPECT_TRUE(multiplies_like(op, problem.matrix)) << "replaces: " << replaces;
      EXPECT_EQ(op.shape().is_symmetric, 0);
    }
  }
}

TEST_P(Parts, ComplexPartsAroundARealKernel) {
  Problem problem = gaussian(cloud(90));
  problem.add_every_part(true, true);
  EXPECT_TRUE(multiplies_like(make(problem.options), problem.matrix));
}

TEST_P(Parts, LargeSymmetricKernelsWithUnsymmetricParts) {
  for (const bool replaces : {false, true}) {
    for (Problem problem : {gaussian(cloud(1100)), helmholtz(cloud(700)), stokeslet(cloud(300))}) {
      problem.add_every_part(problem.matrix.is_complex(), replaces);
      EXPECT_TRUE(multiplies_like(make(problem.options), problem.matrix));
    }
  }
}

TEST_P(Parts, ReplacedEntriesLeaveNoTraceHoweverLarge) {
  // Subtracting the kernel's 1e18 afterwards would wipe out the rest of the row.
  Options options = on_line("1/r2", {-1, 0, 1e-9, 1});
  options.correction_pattern = {{0, 0, 1, 2, 2}, {2, 1}};
  options.correction_values = std::vector<double>{3, 5};
  options.correction_replaces = true;
  const double further = 1 / std::pow(1 + 1e-9, 2);
  const double nearer = 1 / std::pow(1 - 1e-9, 2);
  Dense matrix(4, 4);
  matrix.values = {0, 1, further, 0.25, 1, 0, 3, 1, further, 5, 0, nearer, 0.25, 1, nearer, 0};
  EXPECT_TRUE(multiplies_like(make(options), matrix));
}

TEST_P(Parts, InfiniteEntriesCanBeReplaced) {
  Options options = on_line("1/(r2-4)", {0, 2, 5});
  options.correction_pattern = {{0, 1, 2, 2}, {1, 0}};
  options.correction_values = std::vector<double>{3, 5};
  options.correction_replaces = true;
  Dense matrix(3, 3);
  matrix.values = {-0.25, 3, 1.0 / 21, 5, -0.25, 0.2, 1.0 / 21, 0.2, -0.25};
  EXPECT_TRUE(multiplies_like(make(options), matrix));
}

TEST_P(Parts, ANearFieldFromPairsWithin) {
  Problem problem = helmholtz(cloud(200));
  const Pattern pattern = library().pairs_within(0.25, problem.options.sources.coordinates);
  problem.correct(pattern, Dense::random(pattern.row_offsets.back(), 1, true), true);
  EXPECT_TRUE(multiplies_like(make(problem.options), problem.matrix));
}

TEST_P(Vectors, OneToFortyRightHandSidesInAnyLayout) {
  const Dense targets = cloud(75, 0.2);
  for (const Problem& problem : {gaussian(cloud(150)), skewed_wave(cloud(41), &targets)}) {
    const Operator op = make(problem.options);
    const bool complex = problem.matrix.is_complex();
    const pairmat_scalar type = complex ? PAIRMAT_COMPLEX128 : PAIRMAT_FLOAT64;
    for (Index k = 1; k <= 40; ++k) {
      const Dense x = Dense::random(problem.matrix.columns, k, complex, k);
      Stored stored_x(x, type, kLayouts[k % 5]);
      Stored y(Dense(problem.matrix.rows, k, NAN), type, kLayouts[k / 5 % 5]);
      op.apply(stored_x.view(), y.view());
      EXPECT_TRUE(near(y.read(), problem.matrix * x)) << k << " vectors, " << op.describe();
      EXPECT_TRUE(y.gaps_untouched()) << k << " vectors";
    }
  }
}

TEST_P(Vectors, ManyRightHandSidesMeetEveryPart) {
  for (const Problem& problem : with_every_part(true)) {
    EXPECT_TRUE(multiplies_like(make(problem.options), problem.matrix, 16));
  }
}

TEST_P(Vectors, ScalarTypesMix) {
  const Problem problem = gaussian(cloud(70));
  const Operator op = make(problem.options);
  const auto is_complex = [](pairmat_scalar type) { return type >= PAIRMAT_COMPLEX128; };
  const auto types = {PAIRMAT_FLOAT64, PAIRMAT_FLOAT32, PAIRMAT_COMPLEX128, PAIRMAT_COMPLEX64};
  for (const pairmat_scalar from : types) {
    for (const pairmat_scalar to : types) {
      if (is_complex(from) && !is_complex(to)) continue;
      const Dense x = Dense::random(70, 1, is_complex(from));
      Stored y(Dense(70, 1, Number(NAN, NAN)), to, Layout::padded_rows);
      op.apply(Stored(x, from).view(), y.view());
      const double rounding = to == PAIRMAT_FLOAT32 || to == PAIRMAT_COMPLEX64 ? 0x1p-24 : 0;
      EXPECT_TRUE(within(bound() + rounding, y.read(), problem.matrix * x)) << from << " to " << to;
      EXPECT_TRUE(y.gaps_untouched());
    }
  }
}

TEST_P(Vectors, ARealVectorMeetsAComplexOperator) {
  const Problem problem = skewed_wave(cloud(50));
  const Dense x = Dense::random(50, 1, false);
  EXPECT_TRUE(near(times(make(problem.options), x), problem.matrix * x));
}

TEST_P(Vectors, AlphaAndBeta) {
  const std::pair<Number, Number> scales[] = {{-2, 0}, {1, 1}, {0, 3}, {{0.5, 2}, {-1, 0.25}}};
  for (const Problem& problem : with_every_part(false)) {
    const Operator op = make(problem.options);
    for (const auto& [alpha, beta] : scales) {
      for (const pairmat_operation operation : kOperations) {
        const Dense matrix = problem.matrix.under(operation);
        const bool complex = matrix.is_complex() || alpha.imag() != 0;
        const Dense x = Dense::random(matrix.columns, 1, matrix.is_complex(), 1);
        const Dense before = Dense::random(matrix.rows, 1, complex, 2);
        Stored y(before, complex ? PAIRMAT_COMPLEX128 : PAIRMAT_FLOAT64, Layout::reversed);
        op.apply(x.array(), y.view(), {.operation = operation, .alpha = alpha, .beta = beta});
        EXPECT_TRUE(near(y.read(), alpha * (matrix * x) + beta * before))
            << alpha << beta << " operation " << operation << op.describe();
      }
    }
  }
}

TEST_P(Entries, TheWholeMatrixAndItsDiagonal) {
  for (const auto& problems : {every_kind(), with_every_part(false), with_every_part(true)}) {
    for (const Problem& problem : problems) {
      const Dense& matrix = problem.matrix;
      const Operator op = make(problem.options);
      Stored block(Dense(matrix.rows, matrix.columns, NAN), PAIRMAT_COMPLEX128, Layout::by_columns);
      library().check(pairmat_entries(op.handle(), nullptr, nullptr, &block.view().c_array()));
      EXPECT_TRUE(near(block.read(), matrix)) << op.describe();

      const Index count = std::min(matrix.rows, matrix.columns);
      Stored diagonal(Dense(count, 1, NAN), PAIRMAT_COMPLEX128, Layout::padded_rows);
      op.diagonal(diagonal.view());
      EXPECT_TRUE(near(diagonal.read(), {count, 1, [&](Index i, Index) { return matrix(i, i); }}))
          << op.describe();
      EXPECT_TRUE(diagonal.gaps_untouched());
    }
  }
}

TEST_P(Entries, ChosenRowsAndColumnsInAnyOrder) {
  const std::vector<Index> rows{40, 3, 3, 0, 44, 17};
  const std::vector<Index> columns{52, 3, 17, 17, 1};
  for (const Problem& problem : with_every_part(true)) {
    const Dense expected(6, 5,
                         [&](Index i, Index j) { return problem.matrix(rows[i], columns[j]); });
    const pairmat_scalar type = problem.matrix.is_complex() ? PAIRMAT_COMPLEX128 : PAIRMAT_FLOAT64;
    Stored block(Dense(6, 5, NAN), type, Layout::reversed);
    make(problem.options).entries(rows, columns, block.view());
    EXPECT_TRUE(near(block.read(), expected));
    EXPECT_TRUE(block.gaps_untouched());
  }
}

TEST_P(Property, ProductsAreLinear) {
  for (const Problem& problem : with_every_part(true)) {
    const Operator op = make(problem.options);
    const bool complex = problem.matrix.is_complex();
    const Dense u = Dense::random(problem.matrix.columns, 1, complex, 1);
    const Dense v = Dense::random(problem.matrix.columns, 1, complex, 2);
    EXPECT_TRUE(near(times(op, u + 0.75 * v), times(op, u) + 0.75 * times(op, v)));
  }
}

TEST_P(Property, TheAdjointMovesAcrossTheInnerProduct) {
  std::mt19937 bits(3);
  for (unsigned trial = 0; trial < 8; ++trial) {
    const Dense targets = cloud(1 + bits() % 400, 0.2);
    Problem problem = skewed_wave(cloud(1 + bits() % 400), &targets);
    problem.add_every_part(true, trial % 2 == 0);
    const Operator op = make(problem.options);
    const Dense x = Dense::random(problem.matrix.columns, 1, true, trial);
    const Dense y = Dense::random(problem.matrix.rows, 1, true, trial + 100);
    const Dense ax = times(op, x);
    const Number forward = (y.under(PAIRMAT_ADJOINT) * ax)(0);
    const Number backward = (times(op, y, PAIRMAT_ADJOINT).under(PAIRMAT_ADJOINT) * x)(0);
    EXPECT_LE(abs(forward - backward), bound() * ax.norm() * y.norm()) << op.describe();
  }
}

TEST_P(Property, ShufflingThePointsShufflesTheResult) {
  const Index n = 5003;
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(4));
  const auto shuffled = [&](const Dense& a) {
    return Dense(n, a.columns, [&](Index i, Index j) { return a(order[i], j); });
  };
  const auto product = [](const Dense& points, const Dense& x) {
    Options options = gaussian(cloud(1)).options;
    options.sources = points.array();
    return times(make(options), x);
  };
  const Dense x = Dense::random(n, 1, false);
  EXPECT_TRUE(near(product(shuffled(cloud(n)), shuffled(x)), shuffled(product(cloud(n), x))));
}

}  // namespace
}  // namespace pairmat::test
