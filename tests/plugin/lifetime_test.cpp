// An operator over its life: changes, checks, long calls, threads and memory.
#include <fenv.h>
#include <malloc.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <thread>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Changes, every_backend());
PAIRMAT_SUITE(Validating, every_backend());
PAIRMAT_SUITE(Repeating, every_backend());
PAIRMAT_SUITE(Hosting, every_device());

// Too large for a dense matrix.
Options large_gaussian(Index count) {
  Options options = gaussian(cloud(1)).options;
  options.sources = cloud(count).array();
  return options;
}

TEST_P(Changes, NewParametersCompileNothingAndKeepTheOthers) {
  Operator builtin = make(gaussian(cloud(60)).options);
  Operator expression = make(skewed_wave(cloud(60)).options);
  ASSERT_TRUE(multiplies_like(builtin, gaussian(cloud(60)).matrix));
  ASSERT_TRUE(multiplies_like(expression, skewed_wave(cloud(60)).matrix));
  const double before = compilations();
  for (const double value : {0.1, 1.0, 2.0}) {
    builtin.set_parameters({{"lengthscale", value}});
    expression.set_parameters({{"k", value}});
    EXPECT_TRUE(multiplies_like(builtin, gaussian(cloud(60), nullptr, value).matrix));
    EXPECT_TRUE(multiplies_like(expression, skewed_wave(cloud(60), nullptr, value).matrix));
    EXPECT_EQ(number(builtin.describe(), "/parameters/lengthscale"), value);
  }
  EXPECT_EQ(compilations(), before);
}

TEST_P(Changes, TheLimitFollowsTheParameters) {
  Options options = on_line("sin(k*r)/r", {0, 0});
  options.parameters = {{"k", 2.0}};
  Operator op = make(options);
  EXPECT_TRUE(near(times(op, Dense(2, 1, 1)), Dense(2, 1, 4)));
  op.set_parameters({{"k", 5.0}});
  EXPECT_TRUE(near(times(op, Dense(2, 1, 1)), Dense(2, 1, 10)));
}

TEST_P(Changes, MovedPointsKeepTheOtherParts) {
  Problem before = gaussian(cloud(80));
  Problem after = gaussian(2.0 * cloud(80, 0.1));
  before.add_every_part(false, true);
  after.add_every_part(false, true);
  Operator op = make(before.options);
  ASSERT_TRUE(multiplies_like(op, before.matrix));
  op.move_points(after.options.sources);
  EXPECT_TRUE(multiplies_like(op, after.matrix));
}

TEST_P(Changes, SourcesTargetsAndAttributesMoveSeparately) {
  const Dense targets = cloud(30, 0.2);
  const Dense new_targets = cloud(30, 0.7);
  Operator op = make(skewed_wave(cloud(50), &targets).options);
  op.move_points({}, new_targets.array());
  EXPECT_TRUE(multiplies_like(op, skewed_wave(cloud(50), &new_targets).matrix));

  const Problem moved = skewed_wave(cloud(50, 0.9), &new_targets);
  op.move_points({{}, moved.options.sources.attributes});
  op.move_points(moved.options.sources.coordinates);
  EXPECT_TRUE(multiplies_like(op, moved.matrix));
}

TEST_P(Changes, PointsCanMoveOntoEachOtherAndApart) {
  Operator op = make(on_line("1/r", {0, 1, 2}));
  const Dense x = Dense::column({1, 2, 4});
  op.move_points(Array(std::vector<double>{0, 0, 2}));
  EXPECT_TRUE(near(times(op, x), Dense::column({2, 2, 1.5})));
  op.move_points(Array(std::vector<double>{1e9, 1e9 + 1, 1e9 + 2}));
  EXPECT_TRUE(near(times(op, x), Dense::column({4, 5, 2.5})));
  EXPECT_EQ(field(op.describe(), "/coincident/duplicates"), "0");
}

TEST_P(Changes, InputsAreCopied) {
  std::vector<double> points{0, 1, 2};
  std::vector<double> weights{1, 2, 3};
  Options options = on_line("r", {});
  options.sources = Array(points);
  options.weights = weights;
  const Operator op = make(options);
  std::ranges::fill(points, NAN);
  std::ranges::fill(weights, NAN);
  EXPECT_TRUE(near(times(op, Dense(3, 1, 1)), Dense::column({8, 4, 4})));
}

TEST_P(Validating, EveryKindPassesOnEveryRow) {
  for (Problem problem : every_kind()) {
    problem.add_every_part(problem.matrix.is_complex(), true);
    const Operator op = make(problem.options);
    for (const pairmat_operation operation : kOperations) {
      Check check;
      check.operation = operation;
      const Validation result = op.validate(check);
      EXPECT_TRUE(result.passed) << result.error << op.describe();
      EXPECT_EQ(result.bound, bound());
      EXPECT_EQ(result.rows_checked, problem.matrix.under(operation).rows);
    }
  }
}

TEST_P(Validating, AWrongRowFailsAndIsNamed) {
  const Problem problem = gaussian(cloud(100));
  const Operator op = make(problem.options);
  const Dense x = Dense::random(100, 1, false);
  Check check;
  check.x = x.array();
  check.y = (problem.matrix * x).array();
  EXPECT_TRUE(op.validate(check).passed);
  for (const double mistake : {1000 * bound(), std::nan("")}) {
    Dense y = problem.matrix * x;
    y(41) += mistake;
    check.y = y.array();
    const Validation result = op.validate(check);
    EXPECT_FALSE(result.passed);
    EXPECT_EQ(result.worst_row, 41);
  }
}

TEST_P(Validating, ALargeCloudPassesOnASample) {
  Check check;
  check.max_points = 50;
  const Validation result = make(large_gaussian(on_gpu() ? 300'007 : 10'007)).validate(check);
  EXPECT_TRUE(result.passed) << result.error;
  EXPECT_EQ(result.rows_checked, 50);
}

TEST_P(Repeating, TheBitsDependOnNeitherTheRunNorTheThreadCount) {
  const int threads = omp_get_max_threads();
  Options rectangular = large_gaussian(on_gpu() ? 200'000 : 20'000);
  rectangular.targets = cloud(100, 0.2).array();
  for (const Options& options : {large_gaussian(on_gpu() ? 50'000 : 5000), rectangular}) {
    const Dense x = Dense::random(options.sources.coordinates.rows(), 1, false);
    const Operator op = make(options);
    const Dense first = times(op, x);
    for (const int count : {1, 3, 7, threads}) {
      omp_set_num_threads(count);
      EXPECT_TRUE(within(0, times(op, x), first)) << count << " threads";
      EXPECT_TRUE(within(0, times(make(options), x), first)) << count << " threads";
    }
  }
}

TEST_P(Hosting, ThreadsUseTheirOwnOperatorsAndShareOne) {
  const Problem common = gaussian(cloud(300));
  const Operator shared = make(common.options);
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      const Problem own = t % 2 == 0 ? gaussian(cloud(200 + t)) : skewed_wave(cloud(100 + t));
      for (int round = 0; round < 4; ++round) {
        EXPECT_TRUE(multiplies_like(make(own.options), own.matrix));
        const Dense x = Dense::random(300, 1, false, t);
        EXPECT_TRUE(near(times(shared, x), common.matrix * x));
      }
    });
  }
}

TEST_P(Hosting, ALongProductReportsProgressAndCanBeCancelled) {
  // Far too long to finish, on any machine.
  const Index n = on_gpu() ? 3'000'000 : 600'000;
  Operator op = make(on_line("sin(r)/r", counting(n)));
  const std::vector<double> x(n, 1);
  std::vector<double> y(n);
  std::vector<double> fractions;
  const std::thread::id caller = std::this_thread::get_id();
  op.set_progress([&](double fraction) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    fractions.push_back(fraction);
    return fractions.size() < 3;
  });
  EXPECT_TRUE(refused([&] { op.apply(x, y); }, PAIRMAT_CANCELLED, {"cancel"}));
  ASSERT_EQ(fractions.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_GE(fractions.front(), 0);
  EXPECT_GT(fractions.back(), fractions.front());
  EXPECT_LT(fractions.back(), 1);

  op.set_progress([](double) -> bool { throw std::range_error("from the callback"); });
  EXPECT_THROW(op.apply(x, y), std::range_error);

  op.set_progress(nullptr);
  op.entries({7}, {9}, Output(y.data(), 1));
  EXPECT_NEAR(y[0], std::sin(2.0) / 2, 1e-15);
}

TEST_P(Hosting, ACancelledOperatorGivesTheRightProductNext) {
  const Index n = on_gpu() ? 1'500'000 : 60'000;
  Operator op = make(on_line("1/r", counting(n)));
  const Dense x(n, 1, 1);
  op.set_progress([](double) { return false; });
  try {
    times(op, x);
  } catch (const Error& error) {  // A fast machine finishes before the first report.
    EXPECT_EQ(error.status(), PAIRMAT_CANCELLED);
  }
  op.set_progress([](double) { return true; });
  std::vector<double> harmonic(n);
  for (Index i = 1; i < n; ++i) harmonic[i] = harmonic[i - 1] + 1.0 / i;
  const Dense expected(n, 1, [&](Index i, Index) { return harmonic[i] + harmonic[n - 1 - i]; });
  EXPECT_TRUE(within(1e-12, times(op, x), expected));  // The plain running sum loses a digit.
}

TEST_P(Hosting, TheFloatingPointModeIsLeftAlone) {
  const Problem problem = skewed_wave(cloud(300));
  ASSERT_TRUE(multiplies_like(make(problem.options), problem.matrix));
  ASSERT_TRUE(make(problem.options).validate().passed);
  // The library's worker threads are the host's too.
  int changed = 0;
#pragma omp parallel reduction(+ : changed)
  {
    const volatile double smallest_normal = std::numeric_limits<double>::min();
    const volatile double subnormal = smallest_normal / 4;
    changed += subnormal * 4 != smallest_normal || fegetround() != FE_TONEAREST ? 1 : 0;
  }
  EXPECT_EQ(changed, 0);
  EXPECT_EQ(fegetexcept(), 0);
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

TEST_P(Hosting, HostMemoryStaysFlat) {
  if (kSanitized) GTEST_SKIP() << "LeakSanitizer does this job in a sanitized build";
  const Options options = gaussian(cloud(40)).options;
  const std::vector<double> x(40, 1);
  std::vector<double> y(40);
  const Operator op = make(options);
  const auto work = [&](int operators) {
    for (int k = 0; k < 10 * operators; ++k) op.apply(x, y);
    for (int k = 0; k < operators; ++k) make(options).apply(x, y);
  };
  work(50);
  const double resident = resident_megabytes();
  const std::size_t allocated = mallinfo2().uordblks;
  work(1000);
  // One smallest block lost by each operator would come to 32,000 bytes.
  EXPECT_LT(mallinfo2().uordblks, allocated + 30'000);
  EXPECT_LT(resident_megabytes(), resident + 3);
}

}  // namespace
}  // namespace pairmat::test
