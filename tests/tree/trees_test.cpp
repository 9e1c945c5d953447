// Clouds that defeat a careless tree, with their known answers.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/tree/promise.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Trees, every_device());

constexpr double kTolerance = 1e-5;
constexpr double kFourPi = 4 * std::numbers::pi;

// The sums of 1/r over unit charges.
Dense potentials(const Operator& op) {
  EXPECT_NE(field(op.describe(), "/method"), "exact");
  return kFourPi * times(op, Dense(op.columns(), 1, 1));
}

Dense along_x(const std::vector<double>& places) {
  return {std::ssize(places), 3, [&](Index i, Index k) { return k == 0 ? places[i] : 0; }};
}

TEST_P(Trees, MoreDuplicatesThanALeafHolds) {
  for_each_method([](const ByMethod& by) {
    std::vector<double> places(5001, 0);
    places.back() = 1;
    const Operator op = make(by("laplace", along_x(places), kTolerance));
    std::vector<double> expected(5001, 1);
    expected.back() = 5000;
    EXPECT_TRUE(within(1e-13, potentials(op), Dense::column(expected)));
    EXPECT_EQ(number(op.describe(), "/coincident/duplicates"), 4999);
    EXPECT_EQ(field(op.describe(), "/coincident/rule"), "zero");
  });
}

TEST_P(Trees, OneBox) {
  for_each_method([](const ByMethod& by) {
    const Operator op = make(by("laplace", along_x({0.25, 0.5, 0.75}), kTolerance));
    EXPECT_TRUE(within(1e-14, potentials(op), Dense::column({6, 8, 6})));
    EXPECT_EQ(potentials(make(by("laplace", along_x({3}), kTolerance))), Dense(1, 1));
  });
}

TEST_P(Trees, ALineGivesHarmonicNumbers) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    constexpr Index kCount = 5000;
    std::vector<double> harmonic(kCount, 0);
    for (Index i = 1; i < kCount; ++i) harmonic[i] = harmonic[i - 1] + 1 / static_cast<double>(i);
    const Operator op = make(by("laplace", along_x(counting(kCount)), kTolerance));
    EXPECT_TRUE(has_far_field(op));
    EXPECT_TRUE(within(kTolerance, potentials(op), Dense(kCount, 1, [&](Index i, Index) {
                         return harmonic[i] + harmonic[kCount - 1 - i];
                       })));
  });
}

TEST_P(Trees, ALatticeOnCentresAndFacesInAnyUnitsAndPlace) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    const Dense lattice(17 * 17 * 17, 3, [](Index i, Index k) {
      const Index step = (k == 0 ? i : k == 1 ? i / 17 : i / 289) % 17;
      return static_cast<double>(step) / 16;
    });
    for (const Dense& points :
         {lattice, 1e10 * lattice, 1e-9 * lattice, lattice + Dense(4913, 3, 1e9)}) {
      for (const double tolerance : {1e-3, kTolerance}) {
        const Options options = by("laplace", points, tolerance);
        const Operator op = make(options);
        EXPECT_TRUE(has_far_field(op));
        EXPECT_TRUE(keeps_promise(op, make(exactly(options))));
      }
    }
  });
}

// Distinct points that no key tells apart lie between the duplicates.
TEST_P(Trees, DuplicatesAmongNearDuplicates) {
  for_each_method([](const ByMethod& by) {
    Dense points = cloud_named("cube", 3000, 2);
    for (Index i = 0; i < 600; ++i) {
      points(i, 0) = 0.3 + 1e-14 * static_cast<double>(i % 3);
      points(i, 1) = i % 2 == 0 ? 0.0 : -0.0;
    }
    Options options = by("laplace2d", points, kTolerance);
    const Operator op = make(options);
    EXPECT_EQ(number(op.describe(), "/coincident/duplicates"), 597);
    EXPECT_TRUE(keeps_promise(op, make(exactly(options))));
    options.targets = Dense(2000, 2, [&](Index i, Index k) { return points(i + 7, k); }).array();
    EXPECT_TRUE(keeps_promise(make(options), make(exactly(options))));
  });
}

TEST_P(Trees, PointsInAnyLayoutGiveTheSameBits) {
  const Dense points = Dense::random(2000, 2, false);
  const Dense x = Dense::random(2000, 1, false, 2);
  Options options = with_tolerance("laplace2d", points, kTolerance);
  const Dense expected = times(make(options), x);
  for (const pairmat_scalar type : {PAIRMAT_FLOAT64, PAIRMAT_FLOAT32}) {
    for (const Layout layout : kLayouts) {
      Stored stored(points, type, layout);
      options.sources = Array(stored.view());
      const Operator op = make(options);
      std::ranges::fill(stored.bytes, std::byte{0xff});
      EXPECT_TRUE(within(0, times(op, x), expected));
      EXPECT_TRUE(op.validate({.x = {}, .y = {}, .max_points = 50}).passed);
    }
  }
}

TEST_P(Trees, BadPointsAreRefusedByRowAndAMoveToThemChangesNothing) {
  const Dense points = cloud_named("cube", 2000, 2);
  const Dense x = Dense::random(2000, 1, false);
  Operator op = make(with_tolerance("laplace2d", points, kTolerance));
  const Dense before = times(op, x);
  for (const double value : {double{NAN}, double{INFINITY}, -double{INFINITY}, 1e200}) {
    Dense bad = points;
    bad(1234, 1) = value;
    const std::string cause = std::isfinite(value) ? "overflow" : "row 1234";
    Options options = with_tolerance("laplace2d", points, kTolerance);
    options.targets = bad.array();
    EXPECT_TRUE(refused([&] { make(options); }, PAIRMAT_INVALID_ARGUMENT, {cause}));
    EXPECT_TRUE(refused([&] { op.move_points(bad.array()); }, PAIRMAT_INVALID_ARGUMENT, {cause}));
  }
  EXPECT_TRUE(within(0, times(op, x), before));
}

TEST_P(Trees, Wavenumbers) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    const Dense points = cloud_named("cube", 4000);
    for (const Number k :
         {Number(1e-12), Number(-1.1), Number(2.5, 1), Number(300), Number(0, 300)}) {
      SCOPED_TRACE(k);
      const Options options = by("helmholtz", points, kTolerance * 2, {{"k", k}});
      const Operator op = make(options);
      EXPECT_EQ(field(op.describe(), "/method"), by.name);
      if (by.method == PAIRMAT_MULTIPOLE) {
        EXPECT_EQ(static_cast<bool>(has_far_field(op)), std::abs(k) < 300);
      }
      EXPECT_TRUE(keeps_promise(op, make(exactly(options))));
    }
  });
}

TEST_P(Trees, ACutOffStaysInTheNearField) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    const Dense points = cloud_named("cube", 8000, 2);
    const Options options = by("r < 0.1 ? 1 - 5*r : 0", points, kTolerance);
    const Operator op = make(options);
    EXPECT_EQ(field(op.describe(), "/method"), by.name);
    if (by.method == PAIRMAT_MULTIPOLE) {
      EXPECT_EQ(number(op.describe(), "/tree/levels"), 4);
    }
    EXPECT_TRUE(keeps_promise(op, make(exactly(options)), PAIRMAT_NO_TRANSPOSE, &points));
  });
}

}  // namespace
}  // namespace pairmat::test
