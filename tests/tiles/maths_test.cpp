// The tile loops' maths against long double, through a kernel whose block lists the functions.
#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <random>
#include <span>

#include "tests/plugin/support.hpp"
#include "tests/tiles/parallel.hpp"

namespace pairmat::test {
namespace {

using Exact = long double;

// The error allowed is `ulps` of the result plus `absolute` times the machine epsilon.
struct Bound {
  Exact ulps;
  Exact absolute = 0;
};

struct Function {
  std::string text;
  Exact (*exact)(Exact x, Exact y);
};

#define PAIRMAT_OF_X(name) {#name "(x)", [](Exact x, Exact) { return std::name(x); }}
#define PAIRMAT_OF_BOTH(name) {#name "(x, y)", [](Exact x, Exact y) { return std::name(x, y); }}

std::vector<Function> functions(bool gpu) {
  std::vector<Function> all = {{"rsqrt(x)", [](Exact x, Exact) { return 1 / std::sqrt(x); }},
                               {"y / x", [](Exact x, Exact y) { return y / x; }},
                               {"cis(x).re", [](Exact x, Exact) { return std::cos(x); }},
                               {"cis(x).im", [](Exact x, Exact) { return std::sin(x); }},
                               PAIRMAT_OF_X(sqrt),
                               PAIRMAT_OF_X(exp),
                               PAIRMAT_OF_X(exp2),
                               PAIRMAT_OF_X(log),
                               PAIRMAT_OF_X(log2),
                               PAIRMAT_OF_X(sin),
                               PAIRMAT_OF_X(cos),
                               PAIRMAT_OF_BOTH(pow)};
  if (gpu) return all;
  all.insert(all.end(),
             {PAIRMAT_OF_X(log10), PAIRMAT_OF_X(log1p), PAIRMAT_OF_X(expm1), PAIRMAT_OF_X(cbrt),
              PAIRMAT_OF_X(tan), PAIRMAT_OF_X(asin), PAIRMAT_OF_X(acos), PAIRMAT_OF_X(atan),
              PAIRMAT_OF_X(sinh), PAIRMAT_OF_X(cosh), PAIRMAT_OF_X(tanh), PAIRMAT_OF_X(asinh),
              PAIRMAT_OF_X(acosh), PAIRMAT_OF_X(atanh), PAIRMAT_OF_X(erf), PAIRMAT_OF_X(erfc),
              PAIRMAT_OF_BOTH(atan2), PAIRMAT_OF_BOTH(hypot)});
  return all;
}

// glibc keeps its vector functions within 4 ulps.
Bound cpu_bound(const std::string& f) {
  if (f == "sqrt(x)" || f == "y / x") return {0.501};
  return {f == "rsqrt(x)" || f == "exp(x)" || f == "exp2(x)" ? 2.0 : 4.0};
}

// From the errors of the approximate instructions, and the roundings of their arguments.
Bound gpu_single_bound(const std::string& f, Exact x, Exact y) {
  if (f == "exp(x)") return {2.5 + 1.25 * x};
  if (f == "log2(x)") return {4, 2};
  if (f == "log(x)") return {5.5, 3.1};
  if (f == "pow(x, y)") return {2.5 + 3 * y + 3.5 * y * std::abs(std::log2(x))};
  if (f == "sin(x)" && x < 0.25) return {2.5};
  if (f == "sin(x)" || f == "cos(x)" || f.starts_with("cis")) return {0, 6 + 1.5 * x};
  return {2.5};
}

// exp leaves out the tail of ln 2, which is 0.3 × 2⁻⁵³ of it. rsqrt squares its guess, which is
// subnormal for the largest arguments.
Bound gpu_double_bound(const std::string& f, Exact x) {
  if (f == "exp2(x)") return {4.5};
  if (f == "exp(x)") return {4.5 + 0.31 * x};
  if (f == "rsqrt(x)" && x > 0x1p1022) return {4.5};
  if (f == "sin(x)" && x < 0.02) return {2.5};
  if (f == "sin(x)" || f == "cos(x)" || f.starts_with("cis"))
    return {0, 2.5 + (x > 1e12 ? 2 * x : 0)};
  return {2.5};
}

// Set-up, which uses the library's maths, would refuse entries that overflow. It is shown zeros.
std::string kernel_text(std::span<const Function> all) {
  std::string entries;
  for (const Function& function : all) entries += "{" + function.text + "}, ";
  return fmt::format(R"(#include "pairmat/kernel.hpp"
template <class Real>
struct Kernel {{
  using Target = Vector<Real, 4>;
  static constexpr Attribute target_attributes[] = {{{{"numbers", 4}}}};

  template <class T, int D>
  Matrix<T, {}, 1> operator()(const Pair<T, D>&, const Target& numbers) const {{
    const T x = numbers[0] * numbers[1] * numbers[2];
    const T y = numbers[3];
    if constexpr (same_type<T, Number<typename T::Float, LibraryMaths>>) return {{}};
    else return {{{{{}}}}};
  }}
}};
)",
                     all.size(), entries);
}

template <class F>
class Sweep {
 public:
  explicit Sweep(bool gpu) : gpu_(gpu) {
    for (const F x : {F(0), F(1), F(2), Limits::min(), Limits::denorm_min(), Limits::max(),
                      Limits::infinity(), Limits::quiet_NaN()}) {
      for (const F y : {-3.0F, -2.0F, -0.5F, 0.0F, 0.5F, 1.0F, 2.0F}) {
        add(x, y);
        add(-x, y);
      }
    }
    std::mt19937_64 random(1);
    const auto within = [&](double most) {
      return std::uniform_real_distribution(-most, most)(random);
    };
    const double top = Limits::max_exponent;
    for (int k = 0; k < 1500; ++k) {
      for (const double x : {std::exp2(within(top)), std::exp2(within(50)), within(1), within(10),
                             within(1.1 * top), 1 + within(1) * std::exp2(-k % 24)}) {
        add(F(k % 4 == 0 ? -x : x), F(k % 3 == 0 ? std::round(within(8)) : within(8)));
      }
    }
  }

  void run(const std::function<Operator(Options)>& make) const {
    const std::vector<Function> all = functions(gpu_);
    constexpr std::size_t kRows = 15;  // Two halves compile side by side.
    in_parallel((all.size() + kRows - 1) / kRows, [&](std::size_t k) {
      const std::span rest = std::span(all).subspan(k * kRows);
      run_block(rest.first(std::min(kRows, rest.size())), make);
    });
  }

 private:
  using Limits = std::numeric_limits<F>;

  void run_block(std::span<const Function> all,
                 const std::function<Operator(Options)>& make) const {
    const TemporaryFolder folder;
    Options options;
    options.kernel = folder.write("maths.hpp", kernel_text(all));
    options.targets = {std::vector<F>(arguments_.size()), {{"numbers", Array(numbers_, 4)}}};
    options.sources = Array(3.0);
    std::vector<F> results(arguments_.size() * all.size());
    make(options).apply(std::vector<F>{1}, results);
    for (std::size_t f = 0; f < all.size(); ++f) check(all[f], &results[f], all.size());
  }

  struct Miss {
    Exact share = 0;  // Of the bound.
    Exact ulps = 0;
  };

  // Attributes must be finite, so x is the product of three.
  void add(F x, F y) {
    arguments_.emplace_back(x, y);
    const F huge = Limits::max() / 4;
    const F split = std::abs(x) > 1 ? 4 : 1;
    const bool finite = std::isfinite(x);
    numbers_.insert(numbers_.end(), {finite ? x / split : std::copysign(huge, x),
                                     finite ? split : huge, F(std::isnan(x) ? 0 : 1), y});
  }

  Miss miss(const Function& function, Exact x, Exact y, Exact found) const {
    const std::string& f = function.text;
    const Exact exact = function.exact(x, y);
    if (found == exact || (std::isnan(found) && std::isnan(exact))) return {};
    if (!std::isfinite(exact)) return {INFINITY, INFINITY};
    if (std::abs(exact) < Limits::min() && std::abs(found) <= Limits::min()) return {};
    const Bound bound = !gpu_            ? cpu_bound(f)
                        : sizeof(F) == 4 ? gpu_single_bound(f, std::abs(x), std::abs(y))
                                         : gpu_double_bound(f, std::abs(x));
    const Exact ulp = std::ldexp(Exact{Limits::epsilon()},
                                 std::ilogb(std::max<Exact>(std::abs(exact), Limits::min())));
    const Exact allowed = bound.ulps * ulp + bound.absolute * Limits::epsilon();
    if (bound.absolute * Limits::epsilon() > 2) return {};  // The angle's ulp is about a radian.
    // exp and exp2 round to a power of two first, which overflows up to half a binade early.
    const Exact reach =
        (std::abs(exact) + allowed) * (f == "exp(x)" || f == "exp2(x)" ? 1.4143 : 1);
    if (std::isinf(found) && found * exact > 0 && reach > Limits::max()) return {};
    const Exact error = std::abs(found - exact);
    if (!std::isfinite(error) || !std::isfinite(allowed)) return {INFINITY, INFINITY};
    return {error / allowed, error / ulp};
  }

  // The arguments that x may count as.
  std::vector<Exact> readings(const std::string& f, F x) const {
    if (std::abs(x) < Limits::min()) return {x, std::copysign(F(0), x), 0};
    // Its reciprocal is subnormal.
    if (gpu_ && f == "y / x" && std::abs(x) >= 1 / Limits::min())
      return {x, x * Limits::infinity()};
    // Like any negative number, it has no fractional powers.
    if (gpu_ && sizeof(F) == 4 && f == "pow(x, y)" && x == -Limits::infinity())
      return {x, -Limits::max()};
    return {x};
  }

  void check(const Function& function, const F* results, std::size_t stride) const {
    Miss worst;
    std::size_t at = 0;
    for (std::size_t k = 0; k < arguments_.size(); ++k) {
      const auto [x, y] = arguments_[k];
      Miss least{INFINITY, INFINITY};
      for (const Exact reading : readings(function.text, x)) {
        const Miss one = miss(function, reading, y, results[k * stride]);
        if (one.share < least.share) least = one;
      }
      if (least.share <= worst.share) continue;
      worst = least;
      at = k;
    }
    const std::string report = fmt::format(
        "{} {} {:12} {:.2f} of its bound: {:.3g} ulps at x = {}, y = {}, giving {}",
        gpu_ ? "gpu" : "cpu", sizeof(F) == 4 ? "single" : "double", function.text, worst.share,
        worst.ulps, arguments_[at].first, arguments_[at].second, results[at * stride]);
    fmt::print("{}\n", report);
    EXPECT_LE(worst.share, 1) << report;
  }

  bool gpu_;
  std::vector<std::pair<F, F>> arguments_;
  std::vector<F> numbers_;
};

PAIRMAT_SUITE(Maths, every_backend());

TEST_P(Maths, EveryFunctionKeepsItsBoundOverItsWholeRange) {
  if (in_single()) {
    Sweep<float>(on_gpu()).run(make);
  } else {
    Sweep<double>(on_gpu()).run(make);
  }
}

}  // namespace
}  // namespace pairmat::test
