// Bad input gets a status and a message that names the cause, and the next call works.
#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <thread>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

class BadInput : public OnBackend {
 protected:
  void TearDown() override { EXPECT_TRUE(multiplies_like(op, good.matrix)); }

  // Creating the good operator fails after this change to its options.
  testing::AssertionResult refuses(const std::function<void(Options&)>& change,
                                   const std::vector<std::string>& words,
                                   pairmat_status status = PAIRMAT_INVALID_ARGUMENT) {
    Options options = good.options;
    options.device = GetParam().device;
    change(options);
    return refused([&] { Operator(library(), options); }, status, words);
  }

  static testing::AssertionResult invalid(const std::function<void()>& call,
                                          const std::vector<std::string>& words) {
    return refused(call, PAIRMAT_INVALID_ARGUMENT, words);
  }

  static testing::AssertionResult invalid(pairmat_status status,
                                          const std::vector<std::string>& words) {
    return invalid([&] { library().check(status); }, words);
  }

  const Problem good = gaussian(cloud(23));
  Operator op = make(good.options);
  std::vector<double> x = std::vector<double>(23, 1);
  std::vector<double> y = std::vector<double>(23, 5);
};
INSTANTIATE_TEST_SUITE_P(, BadInput, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

// A mistake in an expression may count as bad input or as a kernel that does not compile.
testing::AssertionResult bad_kernel(const std::function<void()>& call,
                                    const std::vector<std::string>& words) {
  const testing::AssertionResult as_input = refused(call, PAIRMAT_INVALID_ARGUMENT, words);
  return as_input ? as_input : refused(call, PAIRMAT_KERNEL_ERROR, words) << as_input.message();
}

TEST_P(BadInput, MisspeltNames) {
  EXPECT_TRUE(bad_kernel([] { make(on_line("gausian", {0})); }, {"gausian"}));
  EXPECT_TRUE(bad_kernel([] { make(on_line("exq(-r)", {0})); }, {"exq"}));
  EXPECT_TRUE(bad_kernel([] { make(on_line("q.charge/r", {0})); }, {"charge"}));
  EXPECT_TRUE(refuses([](Options& o) { o.device = "gpu7"; }, {"gpu7"}));
}

TEST_P(BadInput, AnUnknownNameComesBeforeASurplusParameter) {
  Options options = on_line("exp(-kapa*r)", {0});
  options.parameters = {{"kappa", 1.0}};
  EXPECT_TRUE(bad_kernel([&] { make(options); }, {"kapa"}));
}

TEST_P(BadInput, SyntaxErrorInAnExpression) {
  EXPECT_TRUE(bad_kernel([] { make(on_line("exp(-r", {0})); }, {"exp(-r", ")"}));
  EXPECT_TRUE(bad_kernel([] { make(on_line("", {0})); }, {"kernel"}));
}

TEST_P(BadInput, SyntaxErrorInAFileGivesTheUsersLine) {
  const TemporaryFolder folder;
  const std::string file = folder.write("broken.hpp", R"(#include "pairmat/kernel.hpp"
template <class Real>
struct Kernel {
  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const {
    return pair.r2 +* ;
  }
};
)");
  const auto create = [&] { make(on_line(file, {0})); };
  EXPECT_TRUE(refused(create, PAIRMAT_KERNEL_ERROR, {"broken.hpp:6"}) ||
              refused(create, PAIRMAT_KERNEL_ERROR, {"broken.hpp(6)"}));
}

TEST_P(BadInput, AFalseDeclarationIsCaught) {
  const TemporaryFolder folder;
  const std::string file = folder.write("lopsided.hpp", R"(#include "pairmat/kernel.hpp"
template <class Real>
struct Kernel {
  static constexpr bool symmetric = true;
  template <class T, int D>
  T operator()(const Pair<T, D>& pair) const { return pair.d[0]; }
};
)");
  EXPECT_TRUE(
      refused([&] { make(on_line(file, counting(9))); }, PAIRMAT_KERNEL_ERROR, {"symmetric"}));
}

TEST_P(BadInput, MissingFile) {
  EXPECT_TRUE(refuses([](Options& o) { o.kernel = "no/such.hpp"; }, {"no/such.hpp"}));
}

TEST_P(BadInput, Parameters) {
  EXPECT_TRUE(refuses([](Options& o) { o.parameters.erase("lengthscale"); }, {"lengthscale"}));
  EXPECT_TRUE(refuses([](Options& o) { o.parameters["kappa"] = 1.0; }, {"kappa"}));
  for (const Array& value : {Array(0.0), Array(-1.0), Array(std::nan("")), Array(Number(1, 1)),
                             Array(std::vector<double>{1, 2})}) {
    EXPECT_TRUE(refuses([&](Options& o) { o.parameters["lengthscale"] = value; }, {"lengthscale"}));
    EXPECT_TRUE(invalid([&] { op.set_parameters({{"lengthscale", value}, {"variance", 9.0}}); },
                        {"lengthscale"}));
  }
  EXPECT_TRUE(invalid([&] { op.set_parameters({{"variance", 9.0}, {"width", 1.0}}); }, {"width"}));
}

TEST_P(BadInput, SizesThatDisagreeAtSetUp) {
  const Array nineteen = counting(19);
  EXPECT_TRUE(refuses([&](Options& o) { o.weights = nineteen; }, {"weights", "19", "23"}));
  EXPECT_TRUE(refuses([&](Options& o) { o.left = nineteen; }, {"left", "19", "23"}));
  EXPECT_TRUE(refuses([&](Options& o) { o.shift = nineteen; }, {"shift", "19", "23"}));
  EXPECT_TRUE(refuses([](Options& o) { o.targets = Array(counting(14), 7); }, {"7", "3"}));
  EXPECT_TRUE(refuses([](Options& o) { o.sources = {}; }, {"source"}));
  EXPECT_TRUE(refuses([](Options& o) { o.sources.attributes["mass"] = 1.0; }, {"mass"}));
  EXPECT_TRUE(invalid([&] { op.move_points(cloud(19).array()); }, {"19", "23"}));
  Options options = skewed_wave(cloud(23)).options;
  options.sources.attributes["charge"] = nineteen;
  EXPECT_TRUE(invalid([&] { make(options); }, {"charge", "19", "23"}));
}

TEST_P(BadInput, VectorsThatDoNotFitLeaveYAlone) {
  std::vector<double> nineteen(19);
  EXPECT_TRUE(invalid([&] { op.apply(nineteen, y); }, {"19", "23"}));
  EXPECT_TRUE(invalid([&] { op.apply(x, nineteen); }, {"19", "23"}));
  EXPECT_TRUE(invalid([&] { op.apply(Array(counting(23 * 4), 4), y); }, {"4", "1"}));
  EXPECT_TRUE(invalid([&] { op.apply(std::vector<Number>(23), y); }, {"complex"}));
  EXPECT_TRUE(invalid([&] { op.apply(x, y, {.alpha = {0, 1}}); }, {"complex"}));
  EXPECT_TRUE(invalid([&] { op.apply(x, Output(y.data(), 23, 1, 0, 1)); }, {"stride"}));
  EXPECT_TRUE(invalid([&] { op.diagonal(nineteen); }, {"19", "23"}));
  EXPECT_TRUE(invalid([&] { op.entries({23}, {0}, Output(y.data(), 1)); }, {"23"}));
  EXPECT_TRUE(invalid([&] { op.entries({0}, {-1}, Output(y.data(), 1)); }, {"-1"}));
  EXPECT_EQ(y, std::vector<double>(23, 5));
}

TEST_P(BadInput, OverlapIsRefusedButNeighboursAreNot) {
  std::vector<double> both(46, 1);
  const Array first_half(both.data(), 23);
  EXPECT_TRUE(invalid([&] { op.apply(x, x); }, {"overlap"}));
  EXPECT_TRUE(invalid([&] { op.apply(first_half, Output(&both[22], 23)); }, {"overlap"}));
  EXPECT_TRUE(invalid([&] { op.apply(first_half, Output(&both[44], 23, 1, -1, 1)); }, {"overlap"}));

  const Dense expected = good.matrix * Dense(23, 1, 1);
  op.apply(first_half, Output(&both[23], 23));
  EXPECT_TRUE(near({23, 1, [&](Index i, Index) { return both[23 + i]; }}, expected));
  // Two columns of one row-major matrix interleave, but share no entry.
  both.assign(46, 1);
  op.apply(Array(both.data(), 23, 1, 2, 1), Output(&both[1], 23, 1, 2, 1));
  EXPECT_TRUE(near({23, 1, [&](Index i, Index) { return both[2 * i + 1]; }}, expected));
}

TEST_P(BadInput, ANonFinitePointGivesItsRow) {
  for (const double value : {NAN, INFINITY, -INFINITY}) {
    Dense points = cloud(23);
    points(17, 1) = value;
    EXPECT_TRUE(refuses([&](Options& o) { o.sources = points.array(); }, {"source", "17"}));
    EXPECT_TRUE(refuses([&](Options& o) { o.targets = points.array(); }, {"target", "17"}));
    EXPECT_TRUE(invalid([&] { op.move_points(points.array()); }, {"17"}));
  }
}

TEST_P(BadInput, ABrokenCorrection) {
  const auto with = [](Index first_row_ends, Index column, Index values) {
    return [=](Options& o) {
      o.correction_pattern = {std::vector<Index>(24, 2), {0, column}};
      o.correction_pattern.row_offsets[0] = 0;
      o.correction_pattern.row_offsets[1] = first_row_ends;
      o.correction_values = counting(values);
    };
  };
  EXPECT_TRUE(refuses(with(1, 23, 2), {"correction", "23"}));
  EXPECT_TRUE(refuses(with(1, -1, 2), {"correction", "-1"}));
  EXPECT_TRUE(refuses(with(9, 1, 2), {"correction", "offsets"}));
  EXPECT_TRUE(refuses(with(1, 1, 5), {"correction", "5", "2"}));
}

TEST_P(BadInput, SinglePrecisionRefusesWhatItCannotHold) {
  const auto in_single = [](const std::vector<double>& points) {
    return [=](Options& o) {
      const std::string device = o.device;
      o = on_line("1/r", points);
      o.device = device;
      o.precision = PAIRMAT_SINGLE;
    };
  };
  EXPECT_TRUE(refuses(in_single({0, 1, 2, 3, 3 + 1e-12}), {"single"}));
  EXPECT_TRUE(refuses(in_single({-1e39, 1e39}), {"single"}));
}

TEST_P(BadInput, NullHandles) {
  const char* json = nullptr;
  pairmat_shape shape{};
  shape.struct_size = sizeof shape;
  const pairmat_array vector = Array(y).c_array();
  const pairmat_product product{sizeof product, Array(x).c_array(), vector, {}, {}, {}, 0};
  const pairmat_named_arrays none{};
  pairmat_validation validation{};
  validation.struct_size = sizeof validation;
  EXPECT_TRUE(invalid(pairmat_apply(nullptr, &product), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_prepare(nullptr, &product), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_diagonal(nullptr, &vector), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_entries(nullptr, nullptr, nullptr, &vector), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_set_parameters(nullptr, &none), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_move_points(nullptr, nullptr, nullptr), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_validate(nullptr, &validation), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_set_progress(nullptr, nullptr, nullptr), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_get_shape(nullptr, &shape), {"operator"}));
  EXPECT_TRUE(invalid(pairmat_describe(nullptr, &json), {"operator"}));
  pairmat_destroy(nullptr);
}

TEST_P(BadInput, NullArguments) {
  pairmat_operator* created = op.handle();
  EXPECT_TRUE(invalid(pairmat_create(nullptr, &created), {"options"}));
  EXPECT_EQ(created, nullptr);
  for (const pairmat_status status :
       {pairmat_apply(op.handle(), nullptr), pairmat_prepare(op.handle(), nullptr),
        pairmat_diagonal(op.handle(), nullptr), pairmat_validate(op.handle(), nullptr),
        pairmat_entries(op.handle(), nullptr, nullptr, nullptr),
        pairmat_get_shape(op.handle(), nullptr), pairmat_describe(op.handle(), nullptr),
        pairmat_describe_library(nullptr), pairmat_inspect(nullptr, "none", nullptr),
        pairmat_pairs_within(nullptr, nullptr, 1, nullptr, nullptr)}) {
    EXPECT_EQ(status, PAIRMAT_INVALID_ARGUMENT);
  }
  EXPECT_TRUE(invalid([&] { op.apply(Array(static_cast<double*>(nullptr), 23), y); }, {"data"}));
}

TEST_P(BadInput, StructsFilledInWrongly) {
  const auto apply = [&](const std::function<void(pairmat_product&)>& change) {
    pairmat_product product{sizeof product, Array(x).c_array(), Array(y).c_array(), {}, {}, {}, 0};
    change(product);
    return pairmat_apply(op.handle(), &product);
  };
  EXPECT_TRUE(invalid(apply([](pairmat_product& p) { p.struct_size = 0; }), {"struct_size"}));
  EXPECT_TRUE(invalid(apply([](pairmat_product& p) { p.operation = 9; }), {"operation"}));
  EXPECT_TRUE(invalid(apply([](pairmat_product& p) { p.x.type = 9; }), {"type"}));
  EXPECT_TRUE(invalid(apply([](pairmat_product& p) { p.y.memory = 9; }), {"memory"}));
  EXPECT_TRUE(invalid(apply([](pairmat_product& p) { p.x.rows = -23; }), {"-23"}));
  // Host memory that claims to be on the device.
  EXPECT_TRUE(invalid(apply([](pairmat_product& p) { p.x.memory = p.y.memory = PAIRMAT_DEVICE; }),
                      {"device"}));
}

TEST_P(BadInput, EachThreadHasItsOwnMessage) {
  ASSERT_TRUE(refuses([](Options& o) { o.parameters["mine"] = 1.0; }, {"mine"}));
  std::thread([this] {
    EXPECT_STREQ(pairmat_last_error(), "");
    EXPECT_TRUE(refuses([](Options& o) { o.parameters["theirs"] = 1.0; }, {"theirs"}));
  }).join();
  EXPECT_TRUE(invalid(PAIRMAT_INVALID_ARGUMENT, {"mine"}));
}

TEST_P(BadInput, TooLittleHostMemory) {
  if (kSanitized) GTEST_SKIP() << "AddressSanitizer ends the process when an allocation fails";
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (256 << 20), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  const Array many(x.data(), 100'000'000, 3, 0, 1);
  EXPECT_TRUE(refuses([&](Options& o) { o.sources = many; }, {"memory"}, PAIRMAT_OUT_OF_MEMORY));
  ASSERT_EQ(setrlimit(RLIMIT_AS, &before), 0);
}

}  // namespace
}  // namespace pairmat::test
