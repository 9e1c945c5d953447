// The tile loops on either side of the sizes at which the plan changes.
#include <cmath>

#include "plugin/exact/tuning.hpp"
#include "plugin/spatial_order.hpp"
#include "tests/tiles/paths.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_PATHS(Sizes);

// Calls found(n) where the answers for n and n + 1 differ.
void find_changes(Index low, Index high, const std::function<std::string(Index)>& answer,
                  const std::function<void(Index)>& found) {
  const std::string last = answer(high);
  for (std::string first = answer(low); first != last; first = answer(++low)) {
    for (Index above = high; above - low > 1;) {
      const Index middle = (low + above) / 2;
      (answer(middle) == first ? low : above) = middle;
    }
    found(low);
  }
}

TEST_P(Sizes, EitherSideOfEachChangeOfTile) {
  struct Kind {
    bool self;
    Index vectors;
  };
  const Kind kinds[] = {{true, 1}, {false, 1}, {true, 8}};
  share_out(on_gpu() ? 3 : 1, [&](std::size_t k) {
    const auto [self, vectors] = kinds[k];
    const Index most = on_gpu() ? 100'000 : 13'000;
    const std::vector<double> numbers = random_numbers(3 * most + 3, 9);
    const auto sized = [&, self = self](Index count) {
      Options options = problem("laplace", Array(numbers.data(), count, 3));
      if (!self) options.targets = Array(numbers.data() + 3, count, 3);
      return options;
    };
    const auto tile = [&, vectors = vectors](Index count) {
      const Operator op = make(sized(count));
      std::vector<double> y(count * vectors);
      op.apply(Array(std::vector<double>(y), vectors), Output(y, vectors));
      return field(op.describe(), "/tiles/rows_per_thread") + " " +
             field(op.describe(), "/tiles/cell_rows");
    };
    int changes = 0;
    find_changes(1, most, tile, [&, vectors = vectors](Index count) {
      check(sized(count), {.vectors = vectors});
      check(sized(count + 1), {.vectors = vectors});
      ++changes;
    });
    EXPECT_GT(changes, 0);
  });
}

TEST_P(Sizes, AroundChunksAndPadding) {
  for (const int size : {2, kChunk, 2 * kChunk, kPointPadding}) {
    for (const int count : {size - 1, size, size + 1}) {
      EXPECT_EQ(check(problem("laplace", uniform_cloud(count))).passes, 1);
    }
  }
}

TEST_P(Sizes, EachNumberOfVectors) {
  share_out(1, [](std::size_t) {
    const bool tensor = has_tensor_cores();
    for (const Index vectors : {2, 3, 4, 5, 8, 9, 16, 17, 32, 33}) {
      const Outcome outcome = check(problem("laplace", clustered_cloud(301)), {.vectors = vectors});
      EXPECT_EQ(outcome.loop, tensor && vectors > 4 ? "tensor" : "mirrored");
      EXPECT_GE(outcome.vectors, std::min<Index>(vectors, 8));
    }
  });
}

// The number of passes grows as the square of the number of points.
TEST_P(Sizes, SeveralPassesAndSeveralRounds) {
  share_out(on_gpu() ? 2 : 1, [](std::size_t k) {
    const auto passes = [&](double count) {
      const Options options = problem("laplace", uniform_cloud(static_cast<Index>(count)));
      return check(options, {.vectors = on_gpu() && k == 0 ? 4 : 8}).passes;
    };
    double count = static_cast<double>(large());
    int found = passes(count);
    while (found < 2) found = passes(count *= 2);
    for (int attempt = 0; found <= kPassesPerRound && attempt < 6; ++attempt) {
      found = passes(count *= std::sqrt((kPassesPerRound + 1.5) / (found - 0.5)));
    }
    EXPECT_GT(found, kPassesPerRound);
  });
}

// With few rows, a GPU also splits each row's total several ways.
TEST_P(Sizes, AFewPointsBesideMany) {
  const Index count = on_gpu() ? 200'003 : 5003;
  std::vector<double> many = random_numbers(3 * count, 4);
  std::copy_n(many.begin(), 30, many.end() - 30);
  for (const Index size : {1, 40, kFewPoints, kFewPoints + 1}) {
    // Of every three, one is also among the many, and one merges with it in single precision.
    const Array few = cloud_of(size, 3, [&](Index i, Index axis) {
      const double x = many[3 * (i * i % count) + axis];
      return i % 3 == 0 ? x : i % 3 == 1 ? x + 1e-13 : x / 2;
    });
    for (const bool few_targets : {true, false}) {
      Options options = problem("1/(1+r2)", few_targets ? Array(many, 3) : few);
      options.at_zero = "100";
      options.targets = few_targets ? few : Array(many, 3);
      const Outcome outcome = check(options);
      EXPECT_EQ(outcome.loop, "plain");
      EXPECT_EQ(field(outcome.description, "/coincident/rule"), "at_zero");
      EXPECT_EQ(number(outcome.description, "/coincident/merged") > 0, in_single() && size > 1);
      if (on_gpu()) check(options, {.vectors = 8, .operation = PAIRMAT_TRANSPOSE});
    }
  }
}

// A running sum of a million positive floats would be off by 1e-4 or more.
TEST_P(Sizes, TheErrorOfAPositiveSumDoesNotGrow) {
  const double flat = in_single() ? 2e-6 : 4e-15;
  for (const Index count : {Index{2000}, Index{on_gpu() ? 1'000'000 : 200'000}}) {
    Options options = problem("laplace", uniform_cloud(count));
    if (!on_gpu()) options.targets = uniform_cloud(16, 3, 2);
    EXPECT_LT(check(options, {.positive = true}).error, flat);
    if (!on_gpu()) continue;
    options.targets = uniform_cloud(large(), 3, 2);
    EXPECT_LT(check(options, {.positive = true}).error, flat);
    EXPECT_LT(check(options, {.vectors = 8, .positive = true}).error, 2 * flat);
  }
}

}  // namespace
}  // namespace pairmat::test
