// What the tests of libpairmat share. They reach it through its public interface alone.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "pairmat/pairmat.hpp"
#include "tests/plugin/dense.hpp"
#include "tests/plugin/problems.hpp"

namespace pairmat::test {

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

const Library& library();

// The value at a JSON pointer such as "/tiles/loop": a string's text, or anything else as JSON.
std::string field(const std::string& json, const std::string& pointer);
double number(const std::string& json, const std::string& pointer);
double compilations();
// The path of a file of examples/kernels.
std::string example(const std::string& name);

struct Backend {
  std::string device;
  pairmat_precision precision;

  // Such as cuda0_single, for --gtest_filter.
  friend std::ostream& operator<<(std::ostream& out, const Backend& backend);
};

std::vector<Backend> every_device();  // In double precision.
std::vector<Backend> every_backend();

class OnBackend : public testing::TestWithParam<Backend> {
 protected:
  static bool on_gpu() { return GetParam().device != "cpu"; }
  static bool in_single() { return GetParam().precision == PAIRMAT_SINGLE; }
  static double bound() { return in_single() ? 1e-5 : 1e-13; }
  static Operator make(Options options);
  // The relative error in the Frobenius norm is within the precision's bound.
  static testing::AssertionResult near(const Dense& found, const Dense& expected);
  // So is a product with random vectors under each operation.
  static testing::AssertionResult multiplies_like(const Operator& op, const Dense& matrix,
                                                  Index vectors = 1);
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a type.
#define PAIRMAT_SUITE(Name, backends) \
  using Name = OnBackend;             \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(backends), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

testing::AssertionResult within(double bound, const Dense& found, const Dense& expected);

// op(A) * x in double-precision host vectors, into a Y full of NaN.
Dense times(const Operator& op, const Dense& x, pairmat_operation operation = PAIRMAT_NO_TRANSPOSE);

// A kernel on points in one dimension.
Options on_line(const std::string& kernel, std::vector<double> sources,
                std::vector<double> targets = {});
std::vector<double> counting(Index count);

// The call fails with this status, and its message holds all these words.
testing::AssertionResult refused(const std::function<void()>& call, pairmat_status status,
                                 const std::vector<std::string>& words);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  // Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

  std::filesystem::path path;
};

}  // namespace pairmat::test
