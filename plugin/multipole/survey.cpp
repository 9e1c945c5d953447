#include "plugin/multipole/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pairmat {
namespace {

constexpr Index kInnerPoints = 8;
constexpr Index kFarPoints = 24;
// Scaling is tried from 2⁻²⁴ to 2²⁴ as well, since the table of width 1 reaches that far.
constexpr int kWidestExponent = 24;
constexpr int kExponentStep = 3;
constexpr double kSameShape = 2e-14;  // Of the largest entry: a few roundings of a power.
constexpr Index kStepsAnOctave = 256;
constexpr Index kAside = 4;  // Steps, past which a third difference no longer sees a jump.
// A jump shows as a third difference this far above those beside it, and this share of the kernel.
constexpr double kJumpOverSmooth = 16;
constexpr double kLeastJump = 3e-5;
constexpr double kLinear = 1e-10;

// Along each axis, a pair stands as near as two far boxes ever come, where a steep kernel peaks.
std::pair<ProxyPoints, ProxyPoints> probe_points(const Sampler& sampler) {
  std::mt19937_64 random(1);
  ProxyPoints far = sampler.far_points(kTargets, std::vector<int>(kFarPoints), random);
  ProxyPoints inner = sampler.inner_points(kSources, kInnerPoints, random);
  for (int i = 0; i < 2 * sampler.dimension(); ++i) {
    for (int k = 0; k < sampler.dimension(); ++k) {
      *inner.at(i, k) = k != i / 2 ? 0 : i % 2 == 0 ? 0.5 : -0.5;
      *far.at(i, k) = 3 * *inner.at(i, k);
    }
  }
  return {std::move(far), std::move(inner)};
}

double largest_in(const DenseMatrix& sample) {
  double largest = 0;
  for (const double x : sample.numbers) largest = std::abs(x) <= largest ? largest : std::abs(x);
  return std::ranges::all_of(sample.numbers, [](double x) { return x == x; }) ? largest : NAN;
}

// Leaves the sample divided by its largest entry, so that no square overflows.
Strength measure(DenseMatrix& sample, const Widths& widths, const ResolvedKernel& kernel) {
  Strength strength{widths, 0, largest_in(sample), std::vector<double>(kernel.rows(), 1)};
  if (!std::isnormal(strength.largest)) return strength;
  for (double& x : sample.numbers) x /= strength.largest;
  const double all = sample.square_sum(0, sample.rows, 0, sample.columns);
  strength.unit =
      strength.largest * std::sqrt(all / static_cast<double>(sample.rows * sample.columns));
  if (kernel.request.at_target == Derivative::value_and_gradient) {
    double parts[2] = {};
    for (Index i = 0; i < sample.rows; ++i) {
      parts[i % kernel.rows() == 0 ? 0 : 1] += sample.square_sum(i, 1, 0, sample.columns);
    }
    for (int c = 0; c < kernel.rows() && parts[0] > 0 && parts[1] > 0; ++c) {
      strength.emphasis[c] = std::sqrt(std::max(parts[0], parts[1]) / parts[c == 0 ? 0 : 1]);
    }
  }
  return strength;
}

DenseMatrix combination(double of_a, DenseMatrix a, double of_b, const DenseMatrix& b) {
  for (std::size_t k = 0; k < a.numbers.size(); ++k) {
    a.numbers[k] = of_a * a.numbers[k] + of_b * b.numbers[k];
  }
  return a;
}

std::vector<Placement> placements_of(const std::vector<Strength>& levels) {
  std::vector<Placement> placements(levels.size());
  std::ranges::transform(levels, placements.begin(),
                         [](const Strength& level) { return placement(level.widths); });
  return placements;
}

// One source, and targets along a ray from one box width away to two, with some beyond each end.
std::pair<ProxyPoints, ProxyPoints> ray_points(const Sampler& sampler) {
  const auto [far, inner] = probe_points(sampler);
  ProxyPoints source = inner.block(0, 1, inner.columns);
  ProxyPoints targets(kStepsAnOctave + 4 * kAside, far.columns);
  for (Index k = 0; k < far.columns; ++k) {
    const bool is_axis = k < sampler.dimension();
    if (is_axis) *source.at(0, k) = 0;
    for (Index i = 0; i < targets.rows; ++i) {
      const double radius = std::exp2(static_cast<double>(i - kAside - 2) / kStepsAnOctave);
      *targets.at(i, k) = is_axis ? radius / std::sqrt(sampler.dimension()) : *far.at(0, k);
    }
  }
  return {std::move(targets), std::move(source)};
}

bool has_jump(const DenseMatrix& ray, Index numbers_a_step) {
  const Index height = ray.rows * ray.parts;
  for (Index j = 0; j < ray.columns; ++j) {
    const auto third = [&](Index i) {
      const double* f = ray.at(0, j) + i;
      return std::abs(f[0] - f[3 * numbers_a_step] +
                      3 * (f[2 * numbers_a_step] - f[numbers_a_step]));
    };
    const Index aside = kAside * numbers_a_step;
    for (Index i = aside; i + aside + 3 * numbers_a_step < height; ++i) {
      const double size =
          std::max(std::abs(ray.at(0, j)[i]), std::numeric_limits<double>::min() / kLeastJump);
      if (third(i) > kLeastJump * size &&
          third(i) > kJumpOverSmooth * std::max(third(i - aside), third(i + aside))) {
        return true;
      }
    }
  }
  return false;
}

// The shell's few pairs would miss a narrow bump or a cut-off.
void sweep_distances(const Sampler& sampler, Survey& survey) {
  const auto [targets, source] = ray_points(sampler);
  const std::vector<DenseMatrix> rays =
      sampler.matrices(targets, source, placements_of(survey.levels));
  const double first_unit = survey.levels[0].unit;
  for (std::size_t level = 0; level < rays.size(); ++level) {
    Strength& strength = survey.levels[level];
    const double largest = largest_in(rays[level]);
    if (!(largest <= strength.largest)) strength.largest = largest;
    survey.jumps =
        survey.jumps || has_jump(rays[level], rays[level].rows / targets.rows * rays[level].parts);
    if (survey.standard &&
        !(largest_in(combination(1 / strength.unit, rays[level], -1 / first_unit, rays[0])) <=
          kSameShape * largest / strength.unit)) {
      survey.standard.reset();
    }
  }
}

}  // namespace

Survey survey_kernel(const Sampler& sampler, const Widths& shape, double root_width, int levels) {
  Survey survey;
  const auto add = [&](double width) {
    survey.levels.push_back({{shape[0] * width, shape[1] * width, shape[2] * width}});
  };
  for (int level = 0; level < levels; ++level) add(std::ldexp(root_width, -level));
  add(1);
  for (int e = -kWidestExponent; e <= kWidestExponent; e += kExponentStep) add(std::ldexp(1, e));
  const auto [far, inner] = probe_points(sampler);
  std::vector<DenseMatrix> samples = sampler.matrices(far, inner, placements_of(survey.levels));
  for (std::size_t k = 0; k < samples.size(); ++k) {
    survey.levels[k] =
        measure(samples[k], survey.levels[k].widths, sampler.setting().problem.kernel);
  }
  const bool scales = std::ranges::all_of(samples, [&](const DenseMatrix& sample) {
    return largest_in(combination(1, sample, -1, samples[levels])) <= kSameShape;
  });
  if (scales && survey.levels[levels].unit > 0) survey.standard = survey.levels[levels];
  survey.levels.resize(levels);
  sweep_distances(sampler, survey);
  return survey;
}

bool is_linear_in_attributes(const Sampler& sampler, const std::vector<Strength>& levels) {
  const Declaration& declared = sampler.setting().problem.kernel.declaration;
  if (declared.target_attributes.empty() && declared.source_attributes.empty()) return true;
  const auto probes = probe_points(sampler);
  const std::vector<Placement> placements = placements_of(levels);
  const auto sample = [&](int side, const ProxyPoints& points) {
    return sampler.matrices(side == kTargets ? points : probes.first,
                            side == kTargets ? probes.second : points, placements);
  };
  for (const int side : {kTargets, kSources}) {
    // f(2sa - 3sb) = 2s f(a) - 3s f(b), for the next point's attributes b and the real ones' size
    // s.
    const double s = sampler.setting().largest_attributes[side];
    const ProxyPoints& a = side == kTargets ? probes.first : probes.second;
    if (a.columns == sampler.dimension()) continue;
    ProxyPoints b = a;
    ProxyPoints mixed = a;
    for (Index k = sampler.dimension(); k < a.columns; ++k) {
      for (Index i = 0; i < a.rows; ++i) {
        *b.at(i, k) = *a.at((i + 1) % a.rows, k);
        *mixed.at(i, k) = s * (2 * *a.at(i, k) - 3 * *b.at(i, k));
      }
    }
    const std::vector<DenseMatrix> of[] = {sample(side, a), sample(side, b), sample(side, mixed)};
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const DenseMatrix expected = combination(2 * s, of[0][level], -3 * s, of[1][level]);
      const double allowed = kLinear * largest_in(expected) + std::numeric_limits<double>::min();
      if (!(largest_in(combination(1, of[2][level], -1, expected)) <= allowed)) return false;
    }
  }
  return true;
}

}  // namespace pairmat
