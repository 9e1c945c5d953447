// Input on which a careless product would be wrong without a word.
#include <cmath>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(SilentFault, every_device());

Options forces_in_single(double side) {
  Options options;
  options.kernel = "laplace";
  options.sources = (side * cloud(300)).array();
  options.target_derivative = PAIRMAT_VALUE_AND_GRADIENT;
  options.precision = PAIRMAT_SINGLE;
  return options;
}

TEST_P(SilentFault, ForcesInSingleAreRightOrRefusedInAnyUnits) {
  int refusals = 0;
  for (int exponent = -18; exponent <= 21; ++exponent) {
    Options options = forces_in_single(std::pow(10.0, exponent));
    options.device = GetParam().device;
    try {
      const Validation validation = Operator(library(), options).validate();
      EXPECT_TRUE(validation.passed) << "side 1e" << exponent << ": error " << validation.error;
    } catch (const Error& error) {
      ++refusals;
      EXPECT_NE(std::string(error.what()).find("single precision"), std::string::npos);
      EXPECT_GT(std::abs(exponent), 9) << error.what();
    }
  }
  EXPECT_GT(refusals, 0);
}

TEST_P(SilentFault, DistancesWhosePowersOverflowAreRefused) {
  EXPECT_TRUE(refused([] { make(on_line("1/r", {0, 1, 1e160})); }, PAIRMAT_INVALID_ARGUMENT,
                      {"overflow double"}));
}

TEST_P(SilentFault, ValidationJudgesEachRightHandSideByItself) {
  const Problem problem = gaussian(cloud(50));
  const Dense x(50, 2, [](Index i, Index j) { return (j == 0 ? 1 : 1e-20) * std::cos(i); });
  Dense y = problem.matrix * x;
  const Operator op = make(problem.options);
  EXPECT_TRUE(op.validate({x.array(), y.array()}).passed);
  y(7, 1) = 0;
  const Validation validation = op.validate({x.array(), y.array()});
  EXPECT_FALSE(validation.passed);
  EXPECT_EQ(validation.worst_row, 7);
}

TEST_P(SilentFault, EqualCoordinatesDifferByPlusZeroBothWaysRound) {
  const Dense grid(81, 2, [](Index i, Index axis) { return axis == 0 ? i % 9 : i / 9; });
  const Dense angles(81, 81, [&](Index i, Index j) {
    return std::atan2((grid(i, 1) - grid(j, 1)).real(), (grid(i, 0) - grid(j, 0)).real());
  });
  Options options;
  options.kernel = "atan2(d[1], d[0])";
  options.sources = grid.array();
  EXPECT_TRUE(multiplies_like(make(options), angles));
  options.kernel = "atan(d[1]/d[0])";
  EXPECT_TRUE(make(options).validate().passed);
}

TEST_P(SilentFault, ADifferenceOfPositionsKeepsItsDigitsInSingle) {
  Options options = on_line("(p[0] - q[0]) * 3 + (q[0] - p[0])", {1e9, 1e9 + 1});
  options.precision = PAIRMAT_SINGLE;
  options.device = GetParam().device;
  EXPECT_EQ(times(Operator(library(), options), Dense::column({1, 1})), Dense::column({-2, 2}));
}

TEST_P(SilentFault, AGradientThatExistsAtZeroIsKept) {
  Options options = on_line("(1 + d[0])*(1 + r)*exp(-r)", {0});
  options.target_derivative = PAIRMAT_GRADIENT;
  EXPECT_TRUE(near(times(make(options), Dense(1, 1, 1)), Dense(1, 1, 1)));
}

TEST_P(SilentFault, AMissingReturnIsACompilerError) {
  const TemporaryFolder folder;
  const std::string file = folder.write("cut.hpp", R"(#include "pairmat/kernel.hpp"
template <class Real>
struct Kernel {
  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    if (pair.r2 < 0.25) return exp(-pair.r2);
  }
};
)");
  EXPECT_TRUE(
      refused([&] { make(on_line(file, {0})); }, PAIRMAT_KERNEL_ERROR, {"cut.hpp", "return"}));
}

TEST_P(SilentFault, ManyDuplicatesStillTellTheDiagonalApart) {
  Options options = on_line("1/r", std::vector<double>(3000, 0.5));
  options.at_zero = "same_index ? 5 : 2";
  const Dense x(3000, 1, [](Index i, Index) { return i; });
  const Dense expected(3000, 1, [](Index i, Index) { return 2999 * 3000 + 3 * i; });
  EXPECT_TRUE(near(times(make(options), x), expected));
}

}  // namespace
}  // namespace pairmat::test
