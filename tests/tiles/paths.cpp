#include "tests/tiles/paths.hpp"

#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "tests/tiles/parallel.hpp"

namespace pairmat::test {
namespace {

constexpr Index kOracleWork = kSanitized ? 60'000 : 6'000'000;  // About a tenth of a second.
constexpr double kMostCpuWork = 2e10;

double relative_difference(const std::vector<double>& a, const std::vector<double>& b) {
  long double differences = 0;
  long double squares = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    differences += std::pow(static_cast<long double>(a[k] - b[k]), 2);
    squares += std::pow(static_cast<long double>(b[k]), 2);
  }
  return static_cast<double>(std::sqrt(differences / squares));
}

}  // namespace

std::vector<double> random_numbers(Index count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> numbers(count);
  for (double& x : numbers) x = static_cast<double>(random() >> 8) * 0x1p-23 - 1;
  return numbers;
}

Array uniform_cloud(Index count, Index dimension, unsigned seed) {
  return {random_numbers(count * dimension, seed + 100), dimension};
}

Array cloud_of(Index count, Index dimension,
               const std::function<double(Index, Index)>& coordinate) {
  std::vector<double> numbers(count * dimension);
  for (Index k = 0; k < count * dimension; ++k)
    numbers[k] = coordinate(k / dimension, k % dimension);
  return {std::move(numbers), dimension};
}

Array clustered_cloud(Index count, Index dimension) {
  const std::vector<double> numbers = random_numbers(count * dimension, 7);
  return cloud_of(count, dimension, [&](Index i, Index axis) {
    const Index point = i % 7 == 6 ? i / 2 : i;
    const int cluster = static_cast<int>(point % 5);
    return static_cast<float>(numbers[cluster * dimension + axis] +
                              std::ldexp(numbers[point * dimension + axis], -2 * cluster - 1));
  });
}

Options problem(const std::string& kernel, const Array& sources, const NamedArrays& parameters) {
  Options options;
  options.kernel = kernel;
  options.sources = sources;
  options.parameters = parameters;
  return options;
}

void replace_entries(Options& options, Replaced kind) {
  const Index count = options.sources.coordinates.rows();
  std::vector<std::set<Index>> rows(count);
  std::mt19937 random(1);
  for (Index i = 0; i < count; ++i) {
    rows[i].insert(i);
    // Rare enough that most tiles still have far columns.
    if (kind != Replaced::at_random && i % 499 != 0) continue;
    for (int k = 0; k < 4; ++k) {
      const auto j = static_cast<Index>(random() % count);
      rows[i].insert(j);
      if (kind == Replaced::symmetric) rows[j].insert(i);
    }
  }
  Pattern pattern{{0}, {}};
  for (const std::set<Index>& row : rows) {
    pattern.columns.insert(pattern.columns.end(), row.begin(), row.end());
    pattern.row_offsets.push_back(std::ssize(pattern.columns));
  }
  options.correction_values = random_numbers(std::ssize(pattern.columns), 3);
  options.correction_pattern = pattern;
  options.correction_replaces = true;
}

bool OnPaths::has_tensor_cores() {
  if (!on_gpu()) return false;
  Options options = problem("laplace", uniform_cloud(1));
  options.device = GetParam().device;
  const int sm = std::stoi(field(library().inspect(options), "/architecture").substr(3));
  return in_single() ? sm >= 80 : sm == 80 || sm == 90 || sm == 100;
}

void OnPaths::share_out(std::size_t count, const std::function<void(std::size_t)>& run) {
  if (count == 1 && in_single() && !on_gpu()) GTEST_SKIP() << "the CPU runs this in double alone";
  in_parallel(count, [&](std::size_t k) {
    SCOPED_TRACE("case " + std::to_string(k));
    if (on_gpu() || (k % 2 == 1) == in_single()) run(k);
  });
}

Outcome OnPaths::check(const Options& options, const Trial& trial) {
  const Operator op = make(options);
  const pairmat_shape shape = op.shape();
  const bool plain = trial.operation == PAIRMAT_NO_TRANSPOSE;
  const Index inputs = plain ? shape.columns : shape.rows;
  const Index outputs = plain ? shape.rows : shape.columns;
  const Index parts = shape.is_complex != 0 ? 2 : 1;
  const auto view = [&](std::vector<double>& numbers, Index rows) {
    return parts == 2 ? Output(reinterpret_cast<Number*>(numbers.data()), rows, trial.vectors)
                      : Output(numbers.data(), rows, trial.vectors);
  };
  std::vector<double> x = random_numbers(inputs * trial.vectors * parts, 2);
  for (double& number : x) number = trial.scale * (trial.positive ? std::abs(number) : number);
  const auto product = [&](const Operator& a) {
    std::vector<double> y(outputs * trial.vectors * parts, NAN);
    a.apply(view(x, inputs), view(y, outputs), {.operation = trial.operation});
    return y;
  };
  std::vector<double> y = product(op);
  const std::string description = op.describe();
  SCOPED_TRACE(std::to_string(trial.vectors) + " vectors, operation " +
               std::to_string(trial.operation) + ", " + description);

  const Index row_work = inputs * (4 + trial.vectors + shape.dimension / 4);
  const Index points = std::max<Index>(kOracleWork / row_work, kSanitized ? 2 : 16);
  const Validation result =
      op.validate({view(x, inputs), view(y, outputs), trial.operation, points});
  EXPECT_TRUE(result.passed) << "the error is " << result.error << ", worst in row "
                             << result.worst_row;

  const bool affordable = static_cast<double>(row_work * outputs) < kMostCpuWork;
  if (on_gpu() || affordable) {
    EXPECT_EQ(std::memcmp(y.data(), product(op).data(), y.size() * sizeof(double)), 0);
  }
  // The oracle's sample would miss a fault in a few rows.
  if (on_gpu() && affordable && result.rows_checked < outputs && outputs > 1000) {
    Options on_cpu = options;
    on_cpu.device = "cpu";
    on_cpu.precision = GetParam().precision;
    EXPECT_LE(relative_difference(y, product(Operator(library(), on_cpu))), 2 * bound());
  }
  const auto tiles = [&](const std::string& name) {
    return static_cast<int>(number(description, "/tiles/" + name));
  };
  return {field(description, "/tiles/loop"),
          field(description, "/tiles/wide") == "true",
          tiles("rows_per_thread"),
          tiles("vectors"),
          tiles("passes"),
          result.error,
          description};
}

}  // namespace pairmat::test
