// What inspect tells the author of a kernel.
#include <fmt/core.h>

#include "tests/plugin/support.hpp"
#include "tests/tiles/parallel.hpp"

namespace pairmat::test {
namespace {

constexpr const char* kStrayDouble = R"(#include "pairmat/kernel.hpp"
template <class Real>
struct Kernel {
  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const { return 0.1 * double(pair.r2) + 0.3; }
};
)";

TEST(Inspect, ShowsSmallerTilesForLongKernelsAndStrayDoubles) {
  if (field(library().describe(), "/cuda_module") != "true") {
    GTEST_SKIP() << "this build has no CUDA Toolkit";
  }
  std::string long_kernel = "r";
  for (int k = 1; k <= 100; ++k) long_kernel += fmt::format("+1/(r2+{})", k);
  const TemporaryFolder folder;
  const std::string kernels[] = {long_kernel, "laplace", folder.write("stray.hpp", kStrayDouble)};
  std::string reports[3];
  in_parallel(3, [&](std::size_t k) {
    Options options = on_line(kernels[k], {0}, {1});
    options.precision = PAIRMAT_SINGLE;
    reports[k] = library().inspect(options, "sm_90");
  });
  const auto& [lengthy, builtin, stray] = reports;
  EXPECT_LT(number(lengthy, "/tile/rows_per_thread"), number(builtin, "/tile/rows_per_thread"));
  EXPECT_EQ(number(lengthy, "/spill_bytes"), 0);
  EXPECT_EQ(number(builtin, "/spill_bytes"), 0);
  EXPECT_EQ(number(builtin, "/double_instructions"), 0);
  EXPECT_GT(number(stray, "/double_instructions"), 0);
  EXPECT_NE(field(stray, "/advice").find("double-precision"), std::string::npos);
}

}  // namespace
}  // namespace pairmat::test
