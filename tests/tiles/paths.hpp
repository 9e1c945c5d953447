// Products that are checked against the oracle, with a report of the loop that ran.
#pragma once

#include "tests/plugin/support.hpp"

namespace pairmat::test {

// Seeded numbers in [-1, 1] that single precision holds exactly.
std::vector<double> random_numbers(Index count, unsigned seed = 1);
Array uniform_cloud(Index count, Index dimension = 3, unsigned seed = 1);
// Tight clusters of very different sizes. Every seventh point repeats an earlier one.
Array clustered_cloud(Index count, Index dimension = 3);
Array cloud_of(Index count, Index dimension, const std::function<double(Index, Index)>& coordinate);
Options problem(const std::string& kernel, const Array& sources,
                const NamedArrays& parameters = {});

// Replaces the diagonal, and the entries of a few rows in columns at any distance.
enum class Replaced : std::uint8_t { symmetric, unsymmetric, at_random };
void replace_entries(Options& options, Replaced kind);

struct Trial {
  Index vectors = 1;
  pairmat_operation operation = PAIRMAT_NO_TRANSPOSE;
  double scale = 1;  // Of x.
  bool positive = false;
};

struct Outcome {
  std::string loop;
  bool wide;
  int rows_per_thread;
  int vectors;
  int passes;
  double error;
  std::string description;
};

class OnPaths : public OnBackend {
 protected:
  // Enough points for a GPU's far loops and full tiles. The CPU has one loop for all sizes.
  static Index large() { return on_gpu() ? 20011 : 1301; }
  static bool has_tensor_cores();
  // Runs the cases in parallel. To spare compiles, the CPU's two precisions take them in turns.
  static void share_out(std::size_t count, const std::function<void(std::size_t)>& run);
  // Expects the product to match the oracle, and to give the same bits when it is repeated.
  static Outcome check(const Options& options, const Trial& trial = {});
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define PAIRMAT_PATHS(Name)                                            \
  using Name = OnPaths;                                                \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(every_backend()), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace pairmat::test
