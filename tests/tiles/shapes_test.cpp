// The tile loops in each dimension, on awkward clouds, and with many vectors.
#include <cmath>

#include "pairmat/kernel/pair.hpp"
#include "tests/tiles/paths.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_PATHS(Shapes);

// A typical pair is about a lengthscale apart.
Options covariance(const Array& cloud) {
  return problem("gaussian", cloud, {{"lengthscale", std::sqrt(cloud.columns()) / 2}});
}

TEST_P(Shapes, EveryDimension) {
  const Index dimensions[] = {1, 2, 4, 5, 17, 16, 64, 100, 1000};
  share_out(std::size(dimensions), [&](std::size_t k) {
    const Index dimension = dimensions[k];
    const Index count = dimension <= kMostHeldCoordinates ? large() : on_gpu() ? 1501 : 301;
    for (const Array& cloud :
         {uniform_cloud(count, dimension), clustered_cloud(count, dimension)}) {
      const Outcome outcome = check(covariance(cloud));
      EXPECT_EQ(outcome.loop, "mirrored");
      EXPECT_EQ(outcome.wide, dimension > kMostHeldCoordinates);
    }
  });
}

TEST_P(Shapes, ALengthscaleForEachAxis) {
  const Index dimensions[] = {3, 17, 5, 64};
  share_out(on_gpu() ? 4 : 2, [&](std::size_t k) {
    const Index dimension = dimensions[k];
    std::vector<double> scales = random_numbers(dimension);
    for (double& scale : scales) scale = std::sqrt(dimension) * std::exp2(scale - 1);
    Options options =
        problem("gaussian", uniform_cloud(large() / 2, dimension), {{"lengthscale", scales}});
    options.targets = clustered_cloud(large() / 3, dimension);
    EXPECT_EQ(check(options, {.vectors = 9, .operation = PAIRMAT_TRANSPOSE}).wide,
              dimension > kMostHeldCoordinates);
    if (on_gpu()) {
      EXPECT_EQ(check(options).loop, "plain");
    }
  });
}

TEST_P(Shapes, AWideKernelThatReadsCoordinates) {
  share_out(1, [](std::size_t) {
    Options options = problem("(2+p[16]-q[0]*d[3])/(1+r2)", clustered_cloud(701, 17));
    EXPECT_TRUE(check(options, {.operation = PAIRMAT_TRANSPOSE}).wide);
    if (on_gpu()) {
      EXPECT_TRUE(check(options, {.vectors = 9}).wide);
    }
  });
}

TEST_P(Shapes, AWideReplacingCorrection) {
  share_out(1, [](std::size_t) {
    Options options = covariance(uniform_cloud(701, 17));
    replace_entries(options, Replaced::symmetric);
    EXPECT_EQ(check(options).loop, "mirrored");
    if (!on_gpu()) return;
    replace_entries(options, Replaced::at_random);
    EXPECT_NE(check(options, {.vectors = 9, .operation = PAIRMAT_TRANSPOSE}).loop, "mirrored");
  });
}

TEST_P(Shapes, AwkwardClouds) {
  const std::vector<double> u = random_numbers(3 * large(), 5);
  const std::function<double(Index, Index)> clouds[] = {
      [&](Index i, Index axis) { return u[i] * (1 << axis); },                  // A line.
      [&](Index i, Index axis) { return axis == 1 ? 0.25 : u[3 * i + axis]; },  // A plane.
      [&](Index i, Index axis) { return i >> (5 * axis) & 31; },                // A lattice.
      [&](Index i, Index axis) { return 1e10 * u[3 * i + axis]; },
      [&](Index i, Index axis) { return 1e-9 * u[3 * i + axis]; },
      [&](Index i, Index axis) { return 1e7 + u[3 * i + axis]; },
      [&](Index i, Index axis) { return u[3 * i + axis] * (i % 1000 == 0 ? 0x1p20 : 1); }};
  const auto check_cloud = [](const Array& cloud) {
    EXPECT_EQ(check(problem("laplace", cloud)).loop, "mirrored");
    if (on_gpu()) check(problem("laplace", cloud), {.vectors = 8});
  };
  check_cloud(clustered_cloud(large()));
  for (std::size_t k = 0; k < std::size(clouds); ++k) {
    SCOPED_TRACE("cloud " + std::to_string(k));
    check_cloud(cloud_of(large(), 3, clouds[k]));
  }
}

TEST_P(Shapes, AReplacingCorrectionReachesFarColumns) {
  const Replaced kinds[] = {Replaced::symmetric, Replaced::unsymmetric, Replaced::at_random};
  share_out(std::size(kinds), [&](std::size_t k) {
    Options options = problem("laplace", clustered_cloud(large()));
    replace_entries(options, kinds[k]);
    EXPECT_EQ(check(options).loop, kinds[k] == Replaced::symmetric ? "mirrored" : "plain");
    check(options, {.operation = PAIRMAT_TRANSPOSE});
    if (!on_gpu()) return;
    check(options, {.vectors = 8});
    // A kernel that reads d has another far loop.
    options.kernel = "d[0]/(0.01+r2)";
    check(options);
  });
}

TEST_P(Shapes, ManyVectors) {
  const auto cloud = [](Index dimension) { return clustered_cloud(large() / 2, dimension); };
  const auto gradient = [&](Index dimension) {
    Options options = covariance(cloud(dimension));
    options.target_derivative = PAIRMAT_GRADIENT;
    return options;
  };
  const Options problems[] = {problem("laplace", cloud(3)),
                              problem("helmholtz", cloud(3), {{"k", 3.0}}),
                              problem("stokeslet", cloud(3)),
                              gradient(2),
                              covariance(cloud(1)),
                              covariance(cloud(2)),
                              problem("helmholtz", cloud(2), {{"k", 3.0}}),
                              gradient(3)};
  const bool tensor = has_tensor_cores();
  share_out(on_gpu() ? std::size(problems) : 4, [&](std::size_t k) {
    for (const Index vectors : {5, 16, 33}) {
      const Outcome outcome = check(problems[k], {.vectors = vectors});
      EXPECT_EQ(outcome.loop == "tensor", tensor);
      EXPECT_GE(outcome.vectors, tensor ? 8 : 2);
      // A far loop needs a chunk of rows, and a lane's row stands for eight.
      if (tensor && k == 0) {
        EXPECT_GE(outcome.rows_per_thread, 4);
      }
    }
    if (on_gpu()) check(problems[k], {.vectors = 7, .operation = PAIRMAT_ADJOINT});
  });
}

TEST_P(Shapes, VectorsAndWeightsBeyondTheRangeOfSinglePrecision) {
  Options options = problem("laplace", uniform_cloud(701));
  for (const double scale : {1e-60, 1.0, 1e60}) {
    for (const double weight : {1e-60, 1e60}) {
      options.weights = weight;
      check(options, {.scale = scale});
    }
    options.weights = {};
    check(options, {.vectors = on_gpu() ? 8 : 1, .scale = scale});
  }
}

}  // namespace
}  // namespace pairmat::test
