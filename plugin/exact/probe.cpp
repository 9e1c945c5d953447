#include "plugin/exact/probe.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace pairmat {
namespace {

constexpr int kSamplesOfAKind = 64;
// Rounding alone may separate two evaluations by this fraction of the largest entry.
constexpr double kPropertyTolerance = 1e-9;
// The share of the sampled entries that single precision may lose to its range.
constexpr double kTolerableLoss = 1e-5;
// An entry is lost if it is off by this much, which rounding alone hardly ever does.
constexpr double kGrossError = 0.1;

struct Sample {
  PointPair pair;
  double weight;  // How many of a row's entries it stands for.
  std::vector<double> target;
  std::vector<double> source;
};

// Pairs with equal coordinates, pairs at random, neighbours along the curve, and its two ends.
std::vector<Sample> choose_samples(const Problem& problem, const Layout& layout,
                                   const Locate& locate) {
  std::vector<Sample> samples;
  std::vector<PointQuery> queries;
  const auto add = [&](PointQuery target, PointQuery source, Meeting meeting, double weight) {
    queries.insert(queries.end(), {target, source});
    samples.push_back({{0, 0, meeting}, weight, {}, {}});
  };
  const auto target = [](int index) { return PointQuery{index, true, false}; };
  const auto source = [](int index) { return PointQuery{index, false, false}; };
  const auto along_curve = [](int place) { return PointQuery{place, false, true}; };
  for (const PointPair& pair : layout.order().examples) {
    add(target(pair.target), source(pair.source), pair.meeting, 1);
  }
  const int sources = problem.sources->count();
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): set-up must be reproducible.
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const auto any_target = [&] { return target(below(problem.targets->count())); };
  for (int k = 0; k < kSamplesOfAKind; ++k) {
    const PointQuery first = any_target();
    add(first, source(below(sources)), Meeting::apart, sources);
    if (!problem.self() || sources < 2) continue;
    const int place = below(sources - 1);
    add(along_curve(place), along_curve(place + 1), Meeting::apart, 1);
  }
  for (const int end : {0, sources - 1})
    add(any_target(), along_curve(end), Meeting::apart, sources);

  const Located found = locate(queries);
  const Index d = problem.dimension();
  for (Index s = 0; s < std::ssize(samples); ++s) {
    const auto numbers = found.coordinates.begin() + 2 * s * d;
    samples[s].pair = {found.indices[2 * s], found.indices[2 * s + 1], samples[s].pair.meeting};
    samples[s].target.assign(numbers, numbers + d);
    samples[s].source.assign(numbers + d, numbers + 2 * d);
  }
  const Rounding& rounding = layout.rounding();
  std::erase_if(samples, [&](const Sample& sample) {
    bool equal = sample.pair.meeting == Meeting::apart;
    for (Index k = 0; k < d && equal; ++k) {
      equal = rounding.coordinate(sample.target[k], k) == rounding.coordinate(sample.source[k], k);
    }
    return equal;
  });
  return samples;
}

// Each point gets its attributes in both roles where it can, so that a pair can be reversed.
template <class F>
PointArrays put_pairs(const Problem& problem, const Rounding& rounding,
                      const std::vector<Sample>& samples, DeviceStore& store) {
  const Index count = 2 * std::ssize(samples);
  const Index d = problem.dimension();
  const auto by_field = [&](Index fields, const auto& gather) {
    std::vector<F> values(fields * count);
    std::vector<double> row(fields);
    for (Index k = 0; k < count && fields > 0; ++k) {
      std::ranges::fill(row, 0);
      gather(samples[k / 2], k % 2 == 0, row.data());
      for (Index f = 0; f < fields; ++f) values[f * count + k] = static_cast<F>(row[f]);
    }
    return store.put(values);
  };
  const auto attributes = [&](const std::vector<DeclaredAttribute>& wanted, bool of_target) {
    return by_field(total_width(wanted), [&](const Sample& sample, bool is_target, double* row) {
      if (is_target != of_target && !problem.kernel.symmetric()) return;
      (is_target ? problem.targets : problem.sources)
          ->gather(wanted, is_target ? sample.pair.target : sample.pair.source, row);
    });
  };
  const auto coordinates = [&](const Rounding& how) {
    return by_field(d, [&](const Sample& sample, bool is_target, double* row) {
      const std::vector<double>& point = is_target ? sample.target : sample.source;
      for (Index k = 0; k < d; ++k) row[k] = how.coordinate(point[k], k);
    });
  };
  PointArrays pairs{};
  pairs.stride = count;
  pairs.coordinates = coordinates(rounding);
  pairs.positions = coordinates(Rounding());
  pairs.target_fields = attributes(problem.kernel.target_attributes(), true);
  pairs.source_fields = attributes(problem.kernel.source_attributes(), false);
  return pairs;
}

using Value = std::complex<double>;

bool is_finite(Value z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

struct Findings {
  const Problem& problem;
  std::vector<Sample> samples;
  std::vector<Value> blocks;

  int rows() const { return problem.kernel.rows(); }
  int size() const { return rows() * problem.kernel.columns(); }
  Value at(std::size_t sample, ProbeVariant variant, int entry) const {
    return blocks[(sample * kProbeVariants + variant) * size() + entry] /
           (variant == kAsComputed ? kProbeUnit : 1);
  }

  // The first pair on which a variant disagrees with the plain evaluation.
  const PointPair* first_difference(ProbeVariant variant) const {
    for (std::size_t s = 0; s < samples.size(); ++s) {
      double scale = 0;
      for (std::size_t near = s - std::min<std::size_t>(s, 4); near <= s; ++near) {
        for (int e = 0; e < size(); ++e) scale = std::fmax(scale, std::abs(at(near, kInDouble, e)));
      }
      for (int e = 0; e < size(); ++e) {
        const Value expected = at(s, kInDouble, e);
        const Value found =
            at(s, variant, variant == kReversed ? e % rows() * rows() + e / rows() : e);
        if (is_finite(expected) && !(std::abs(found - expected) <= kPropertyTolerance * scale)) {
          return &samples[s].pair;
        }
      }
    }
    return nullptr;
  }
};

void check_declarations(const Findings& findings) {
  const ResolvedKernel& kernel = findings.problem.kernel;
  if (kernel.form != KernelForm::file) return;
  if (const PointPair* pair = findings.first_difference(kBlinded)) {
    const bool distance = kernel.declaration.reads == Reads::distance;
    throw Fault(Cause::kernel,
                "{} declares Reads::{}, but its entry for target {} and source {} depends on {}",
                kernel.title(), distance ? "distance" : "difference", pair->target, pair->source,
                distance ? "p, q or d" : "p or q");
  }
  if (!kernel.symmetric()) return;
  if (const PointPair* pair = findings.first_difference(kReversed)) {
    throw Fault(
        Cause::kernel,
        "{} declares itself symmetric, but its entry changes when target {} and source {} swap",
        kernel.title(), pair->target, pair->source);
  }
}

void check_merged(const Findings& findings) {
  for (std::size_t s = 0; s < findings.samples.size(); ++s) {
    const PointPair& pair = findings.samples[s].pair;
    for (int e = 0; e < findings.size() && pair.meeting == Meeting::merged; ++e) {
      if (!is_finite(findings.at(s, kAsComputed, e))) throw merged_fault(findings.problem, pair);
    }
  }
}

// Row by row of the block, since a potential may be in range where its gradient is not.
void check_range(const Findings& findings, int row) {
  const int columns = findings.problem.kernel.columns();
  double total = 0;
  double lost = 0;
  const Sample* example = nullptr;
  for (std::size_t s = 0; s < findings.samples.size(); ++s) {
    for (int e = row * columns; e < (row + 1) * columns; ++e) {
      const Value in_double = findings.at(s, kInDouble, e);
      const Value in_single = findings.at(s, kAsComputed, e);
      if (!is_finite(in_double)) continue;
      total += findings.samples[s].weight * std::abs(in_double);
      const double error = std::abs(in_single - in_double);
      if (error <= kGrossError * std::abs(in_double)) continue;
      lost += is_finite(in_single) ? findings.samples[s].weight * error
                                   : std::numeric_limits<double>::infinity();
      if (example == nullptr) example = &findings.samples[s];
    }
  }
  if (example == nullptr || lost <= kTolerableLoss * total) return;
  throw Fault(Cause::input,
              "{} overflows, underflows or cancels in single precision, as between target {} and "
              "source {}; use "
              "double precision or other units",
              findings.problem.kernel.title(), example->pair.target, example->pair.source);
}

}  // namespace

Locate locate_on_host(const Problem& problem, const Layout& layout) {
  return [&](const std::vector<PointQuery>& queries) {
    Located found;
    for (const PointQuery& query : queries) {
      const HostArray& points =
          (query.target ? problem.targets : problem.sources)->coordinates->on_host();
      const int index =
          query.along_curve ? layout.order_of(query.target)[query.index] : query.index;
      const auto first = points.numbers.begin() + index * points.columns;
      found.indices.push_back(index);
      found.coordinates.insert(found.coordinates.end(), first, first + points.columns);
    }
    return found;
  };
}

std::optional<Rule> probe_kernel(const Problem& problem, const Layout& layout, const Locate& locate,
                                 const KernelInstance& kernel, Device& device, Queue& queue) {
  if (problem.rows() == 0 || problem.columns() == 0) return std::nullopt;
  Findings findings{problem, choose_samples(problem, layout, locate), {}};
  const std::vector<Sample>& samples = findings.samples;
  std::vector<Meeting> meetings(samples.size());
  std::ranges::transform(samples, meetings.begin(), [](const Sample& s) { return s.pair.meeting; });
  DeviceStore store(device, queue);
  const PointArrays in_double = put_pairs<double>(problem, layout.rounding(), samples, store);
  const Index evaluations = std::ssize(samples) * kProbeVariants;
  const Buffer blocks = device.allocate(evaluations * findings.size() * sizeof(Value));
  const Buffer rules = device.allocate(samples.size() * sizeof(Rule));
  const ProbeArguments arguments{
      problem.single ? put_pairs<float>(problem, layout.rounding(), samples, store) : in_double,
      in_double,
      store.put(meetings),
      kernel.state,
      kernel.weights,
      blocks.as<double>(),
      rules.as<Rule>()};
  queue.launch(kernel.probe, &arguments, 0, evaluations);
  findings.blocks = download<Value>(queue, blocks);

  check_declarations(findings);
  if (problem.single) {
    check_merged(findings);
    for (int row = 0; row < findings.rows(); ++row) check_range(findings, row);
  }
  const auto coincident =
      std::ranges::find_if(meetings, [](Meeting m) { return m >= Meeting::duplicate; });
  if (coincident == meetings.end()) return std::nullopt;
  return download<Rule>(queue, rules)[coincident - meetings.begin()];
}

}  // namespace pairmat
