// Each built-in against its formula, written here from the textbook.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <numbers>

#include "tests/kernels/support.hpp"

namespace pairmat::test {
namespace {

using std::numbers::pi;
constexpr Number kI(0, 1);
constexpr Point kNormal = {0.5, -0.25, 0.75};

// Of the difference d. A singular kernel's formula is not finite at zero, where zero is expected.
using Formula = std::function<Dense(const Point&)>;

struct Case {
  std::string kernel;
  NamedArrays parameters;
  Formula formula;
};

Formula radial(const std::function<Number(double)>& f) {
  return [=](const Point& d) { return Dense(1, 1, f(length(d))); };
}

// identity · I + dyad · ddᵀ/r²
Dense tensor(const Point& d, double identity, double dyad) {
  const double r2 = dot(d, d);
  return {3, 3, [&](Index i, Index j) {
            return (i == j ? identity : 0) + (r2 > 0 ? dyad * d[i] * d[j] / r2 : 0);
          }};
}

Formula matern(double nu, double lengthscale, double variance) {
  return radial([=](double r) {
    const long double s = std::sqrt(2 * nu) * r / lengthscale;
    if (s == 0 || s > 1000) return s == 0 ? variance : 0;
    return static_cast<double>(variance * 2 * std::pow(s / 2, nu) * std::cyl_bessel_kl(nu, s) /
                               std::tgammal(nu));
  });
}

Dense rpy(const Point& d, double a, double viscosity) {
  const double r = length(d);
  const double s = r / a;
  return 1 / (6 * pi * viscosity * a) *
         (s < 2 ? tensor(d, 1 - 9 * s / 32, 3 * s / 32)
                : tensor(d, 0.75 / s + 0.5 / (s * s * s), 0.75 / s - 1.5 / (s * s * s)));
}

std::vector<Case> scalar_cases() {
  const NamedArrays covariance = {{"lengthscale", 0.8}, {"variance", 2.0}};
  const auto wave = [](Number k) {
    return radial([=](double r) { return exp(kI * k * r) / (4 * pi * r); });
  };
  std::vector<Case> cases = {
      {"laplace", {}, wave(0)},
      {"yukawa", {{"kappa", 1.5}}, wave(1.5 * kI)},
      {"yukawa", {{"kappa", 0.0}}, wave(0)},
      {"laplace2d", {}, radial([](double r) { return -std::log(r) / (2 * pi); })},
      {"helmholtz2d", {{"k", 2.0}}, radial([](double r) {
         return r == 0
                    ? 0
                    : kI / 4.0 * Number(std::cyl_bessel_jl(0, 2 * r), std::cyl_neumannl(0, 2 * r));
       })},
      {"helmholtz2d", {{"k", 2.0 * kI}}, radial([](double r) {
         return r == 0 || r > 500 ? 0
                                  : static_cast<double>(std::cyl_bessel_kl(0, 2 * r)) / (2 * pi);
       })},
      {"plummer", {{"softening", 0.1}, {"G", 3.0}}, radial([](double r) {
         return 3 / std::hypot(r, 0.1);
       })},
      {"gaussian", covariance, radial([](double r) { return 2 * std::exp(-r * r / 1.28); })},
      {"matern12", covariance, matern(0.5, 0.8, 2)},
      {"matern32", covariance, matern(1.5, 0.8, 2)},
      {"matern52", covariance, matern(2.5, 0.8, 2)},
      {"multiquadric", {{"lengthscale", 0.8}}, radial([](double r) {
         return std::hypot(1, r / 0.8);
       })},
      {"thin_plate", {}, radial([](double r) { return r * r * std::log(r); })},
      {"wendland", covariance, radial([](double r) {
         return 2 * std::pow(std::fdim(1, r / 0.8), 4) * (1 + 4 * r / 0.8);
       })}};
  for (const Number k : {Number(1e-12), Number(-1.1), Number(2.5, 1), Number(300), Number(0, 3)}) {
    cases.push_back({"helmholtz", {{"k", k}}, wave(k)});
  }
  for (const double nu : {0.3, 1.0, 2.7, 30.0, 45.5}) {
    cases.push_back({"matern", {{"nu", nu}, {"lengthscale", 0.8}}, matern(nu, 0.8, 1)});
  }
  return cases;
}

std::vector<Case> block_cases() {
  return {{"stokeslet",
           {{"viscosity", 2.0}},
           [](const Point& d) { return 1 / (16 * pi * length(d)) * tensor(d, 1, 1); }},
          {"regularised_stokeslet",
           {{"epsilon", 0.5}},
           [](const Point& d) {
             const double r2 = dot(d, d);
             return std::pow(r2 + 0.25, -1.5) / (8 * pi) * tensor(d, r2 + 0.5, r2);
           }},
          {"kelvin",
           {{"poisson_ratio", 0.3}, {"shear_modulus", 2.0}},
           [](const Point& d) { return 1 / (32 * pi * 0.7 * length(d)) * tensor(d, 1.8, 1); }},
          {"stresslet",
           {},
           [](const Point& d) {
             return 3 * dot(d, kNormal) / (4 * pi * std::pow(length(d), 3)) * tensor(d, 0, 1);
           }},
          {"biot_savart",
           {},
           [](const Point& d) {
             return Dense(3, 3, [&](Index i, Index j) {
               Point element{};
               element[j] = 1;
               return cross(element, d)[i] / (4 * pi * std::pow(length(d), 3));
             });
           }},
          {"rpy", {{"radius", 0.5}, {"viscosity", 2.0}}, [](const Point& d) {
             return rpy(d, 0.5, 2);
           }}};
}

Dense block_of(const Dense& matrix, Index target, Index source, Index size) {
  return {size, size,
          [&](Index i, Index j) { return matrix(target * size + i, source * size + j); }};
}

class Builtin : public OnBackend {
 protected:
  static void check(const Case& one) {
    // Single precision holds these points exactly, so they are not moved.
    std::vector<Point> targets;
    for (const double r : {0.0, 0x1p-20, 0x1p-5, 0.625, 1.5, 3.0, 0x1p13}) {
      targets.push_back(r * Point{0.25, -0.5, 0.875});
    }
    Options options = between(one.kernel, one.parameters, {}, {});
    options.targets = rows_of<float>(targets);
    options.sources = rows_of<float>({Point{}});
    if (one.kernel == "stresslet") options.sources.attributes = {{"normal", rows_of({kNormal})}};
    const Dense matrix = matrix_of(make(options));
    const double tolerance = in_single() ? 4e-6 : 1e-14;  // The special functions' bounds.
    for (Index i = 0; i < std::ssize(targets); ++i) {
      const Dense found = block_of(matrix, i, 0, matrix.columns);
      const Dense expected = one.formula(targets[i]);
      if (!std::isfinite(expected.norm())) {
        EXPECT_EQ(found.norm(), 0) << one.kernel << " at zero";
        continue;
      }
      // Rounding r alone changes the entry by this many rounding errors.
      const double sensitivity =
          (one.formula((1 + 1e-9) * targets[i]) + -1.0 * expected).norm() / 1e-9;
      EXPECT_LE((found + -1.0 * expected).norm(), tolerance * (expected.norm() + sensitivity))
          << one.kernel << " at r = " << length(targets[i]) << ": " << found(0) << ", not "
          << expected(0);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Builtin, testing::ValuesIn(every_backend()),
                         testing::PrintToStringParamName());

TEST_P(Builtin, ScalarKernelsMatchTheirFormulas) {
  for (const Case& one : scalar_cases()) check(one);
}

TEST_P(Builtin, BlockKernelsMatchTheirFormulas) {
  for (const Case& one : block_cases()) check(one);
}

TEST_P(Builtin, LengthscalesMayDifferByAxis) {
  const NamedArrays parameters = {{"lengthscale", Array(std::vector{0.5, 2.0, 4.0})}};
  const Operator op = make(between("matern32", parameters, {{0.25, 1, -2}}, {Point{}}));
  EXPECT_TRUE(near(matrix_of(op), matern(1.5, 1, 1)({0.5, 0.5, 0.5})));
}

TEST_P(Builtin, AWallSlowsSpheres) {
  const std::vector<Point> points = {
      {0.3, -0.4, 1.1}, {-0.5, 0.2, 0.7}, {0, 0, 0.25}, {0, 0, -1}, {3, 0, 1e5}};
  Options options = between("rpy_wall", {{"radius", 0.5}}, {}, {});
  options.targets = {};
  options.sources = rows_of(points);
  if (in_single()) options.sources = rows_of<float>(points);
  const Dense matrix = matrix_of(make(options));
  // Blake's image system under both spheres' Faxén operators, differentiated numerically in mpmath.
  const Dense wall(3, 3, [](Index i, Index j) {
    constexpr double entries[3][3] = {
        {-0.6546540199591565, 0.01058964602517017, -0.16599598901868232},
        {0.01058964602517017, -0.6484767264444738, 0.12449699176401176},
        {0.09269139563322841, -0.0695185467249213, -1.0247087206225973}};
    return entries[i][j] / (8 * pi);
  });
  EXPECT_TRUE(near(block_of(matrix, 0, 1, 3), rpy(points[0] - points[1], 0.5, 1) + wall));
  EXPECT_TRUE(near(matrix, matrix.under(PAIRMAT_TRANSPOSE)));
  // Swan and Brady's self-mobility, in powers of radius/height.
  const auto self = [](double e) {
    return Dense(3, 3, [=](Index i, Index j) {
      const double drag = i < 2 ? (9 * e - 2 * std::pow(e, 3) + std::pow(e, 5)) / 16
                                : (9 * e - 4 * std::pow(e, 3) + std::pow(e, 5)) / 8;
      return i == j ? (1 - drag) / (3 * pi) : 0;
    });
  };
  EXPECT_TRUE(near(block_of(matrix, 1, 1, 3), self(0.5 / 0.7)));
  EXPECT_TRUE(near(block_of(matrix, 4, 4, 3), self(0.5 / 1e5)));
  EXPECT_TRUE(near(block_of(matrix, 2, 2, 3), 0.25 * self(1)));
  EXPECT_EQ(block_of(matrix, 3, 2, 3).norm(), 0);
}

TEST(BuiltinList, EveryKernelHasATest) {
  // The layers are in triangle_test.cpp.
  std::vector<std::string> tested = {"rpy_wall", "single_layer", "double_layer",
                                     "helmholtz_single_layer", "helmholtz_double_layer"};
  for (const auto& cases : {scalar_cases(), block_cases()}) {
    for (const Case& one : cases) tested.push_back(one.kernel);
  }
  const nlohmann::json description = nlohmann::json::parse(library().describe());
  for (const auto& builtin : description.at("builtins")) {
    EXPECT_THAT(tested, testing::Contains(builtin.at("name").get<std::string>()));
  }
}

}  // namespace
}  // namespace pairmat::test
