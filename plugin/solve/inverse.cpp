#include "plugin/solve/inverse.hpp"

#include <algorithm>

#include "tiles/solve/factor_stages.hpp"

namespace pairmat::solving {
namespace {

// A slightly heavier diagonal keeps a semidefinite matrix definite, in spite of the rounding errors
// of thousands of entries.
double jitter_of(const Problem& problem) { return problem.single ? 4e-6 : 1e-12; }

// With no shift, the slack is all that R has of a landmark, and Woodbury's formula loses as many
// digits as that is small.
Slack slack_of(const Problem& problem) {
  return {problem.single ? 1e-5 : 1e-10, 1e-5, least_shift(problem)};
}

class InverseBuilder {
 public:
  InverseBuilder(const Problem& problem, Method& method, const Launcher& launch, bool definite,
                 Pulse& pulse, ApproximateInverse& inverse)
      : method_(method),
        launch_(launch),
        definite_(definite),
        jitter_(jitter_of(problem)),
        slack_(slack_of(problem)),
        pulse_(pulse),
        m_(inverse),
        ordering_(problem, launch.device, launch.queue, pulse) {}

  void build(InverseSize size) {
    m_.order = ordering_.order();
    m_.pattern = ordering_.neighbourhoods(size.neighbours);
    Eliminated low_rank = eliminate_landmarks(size.landmarks);
    solve_locally(low_rank);
    if (m_.landmarks == 0) return;
    whiten(low_rank);
    if (invert_core(low_rank.pivots)) return;
    m_.landmarks = 0;
    m_.whitened = {};
    solve_locally({});
  }

 private:
  void fill(const Groups& groups, const Strided& stack, bool for_landmarks) const {
    const pairmat_array block{stack.data,
                              0,
                              0,
                              stack.row_stride,
                              stack.column_stride,
                              static_cast<std::int32_t>(stack.type),
                              PAIRMAT_DEVICE};
    method_.entries(
        {nullptr, nullptr, block, false, groups, for_landmarks ? 1 : 1 + jitter_, for_landmarks});
  }

  Eliminated eliminate_landmarks(int wanted) {
    if (wanted == 0) return {};
    const int each = kPanel / m_.components;
    const Buffer points = ordering_.counted(m_.points);
    const Groups all{points.as<int>(), nullptr, m_.order.as<int>(), m_.points, 0, 1, false};
    Elimination elimination(launch_, {all, m_.components, m_.symmetric, false, slack_},
                            static_cast<int>(parts_for(wanted, each)));
    const auto entries = [&](int /*side*/, const Groups& groups, const Strided& stack) {
      fill(groups, stack, true);
    };
    while (m_.landmarks < wanted) {
      const int count = std::min(each, wanted - m_.landmarks);
      const int* panel = ordering_.coarsest_first().as<int>() + m_.landmarks;
      const int next = std::min(each, m_.points - m_.landmarks - count);
      if (!elimination.add_panel(panel, count, entries)) break;
      if (next > 0 && !elimination.confirm_panel(panel + count, next, entries)) break;
      m_.landmarks += count;
      pulse_.beat();
    }
    return elimination.result();
  }

  // The sparse factors' rows, from batches of local matrices.
  void solve_locally(const Eliminated& low_rank) {
    const int width = m_.pattern.width;
    const Index n = Index{width} * m_.components;
    m_.inverse_pivots = launch_.scalars(m_.rows());
    m_.factors[1] = launch_.scalars(m_.rows() * n);
    m_.factors[0] = m_.symmetric ? m_.factors[1] : launch_.scalars(m_.rows() * n);

    // A GPU's batch is many waves of blocks, and the CPU's stays in its cache.
    const Index batch_bytes = Index{launch_.device.facts().gpu() ? 96 : 16} << 20;
    const Index batch = std::min<Index>(m_.points, batch_bytes / (n * n * launch_.scalar_bytes()));
    const Buffer matrices = launch_.scalars(batch * n * n);
    const Strided stack{matrices.as(), n, 1, launch_.scalar_type()};
    for (Index first = 0; first < m_.points; first += batch) {
      const int* members = m_.pattern.members.as<int>() + first * width;
      const Groups groups{members,     members, m_.order.as<int>(),
                          width,       width,   std::min(batch, m_.points - first),
                          m_.symmetric};
      fill(groups, stack, false);
      deflate(launch_, groups, stack, low_rank, m_.components);
      const Index row = first * m_.components;
      launch_(
          SolveLocally{stack.data, members,
                       m_.symmetric ? nullptr : launch_.scalar_at(m_.factors[0], row * n),
                       launch_.scalar_at(m_.factors[1], row * n),
                       launch_.scalar_at(m_.inverse_pivots, row), width, m_.components, definite_},
          groups.count, static_cast<int>(SolveLocally::bytes_for(n, launch_.scalar_bytes(), true)));
      pulse_.beat();
    }
    launch_.queue.wait();
  }

  // Each tall matrix goes once it has served.
  void whiten(Eliminated& low_rank) {
    for (int side = 0; side < 2; ++side) {
      if (side == 1 && m_.symmetric) {
        m_.whitened[1] = m_.whitened[0];
      } else {
        m_.whitened[side] = launch_.scalars(m_.rows() * low_rank.depth);
        launch_.in_parts(Whiten{m_.factors[side].as(), m_.pattern.members.as<int>(),
                                low_rank.tall[side].as(), m_.whitened[side].as(), m_.rows(),
                                low_rank.pitch, low_rank.depth, m_.pattern.width, m_.components},
                         m_.rows() * (low_rank.depth / kPanel), pulse_);
        launch_.queue.wait();
      }
      low_rank.tall[side] = {};
    }
  }

  // C is never whole: each panel is worked out, from the diagonal down, when its turn comes.
  bool invert_core(std::vector<Complex<double>> pivots) {
    constexpr Index kLeastShareRows = 128;
    const Index tasks_wanted = launch_.device.facts().gpu() ? 1024 : 128;
    const int depth = static_cast<int>(pivots.size());
    for (Complex<double>& pivot : pivots) pivot = definite_ ? modulus(pivot) : pivot;
    const Buffer diagonal = launch_.scalars(depth);
    send(launch_, diagonal.as(), pivots);
    const Buffer modes = ordering_.counted(depth);
    const Buffer shares =
        launch_.scalars(std::max<Index>(tasks_wanted, depth / kTile) * kTile * kTile);
    const Groups all{modes.as<int>(), nullptr, nullptr, depth, 0, 1, false};
    Elimination elimination(launch_, {all, 1, m_.symmetric, true, {}}, depth / kPanel);
    int first = 0;
    const auto entries = [&](int side, const Groups& /*groups*/, const Strided& stack) {
      const int tiles = (depth - first) / kTile;
      const Index count =
          std::max<Index>(std::min(tasks_wanted / tiles, m_.rows() / kLeastShareRows), 1);
      const Correlate correlate{launch_.scalar_at(m_.whitened[1 - side], first),
                                launch_.scalar_at(m_.whitened[side], first),
                                m_.inverse_pivots.as(),
                                shares.as(),
                                m_.rows(),
                                depth,
                                tiles,
                                static_cast<int>(count)};
      launch_(correlate, tiles * count);
      launch_(
          AddCorrelations{correlate, launch_.scalar_at(diagonal, first),
                          static_cast<char*>(stack.data) + first * kPanel * launch_.scalar_bytes()},
          tiles * kTile * kTile);
    };
    for (; first < depth && elimination.add_panel(modes.as<int>() + first, kPanel, entries);
         first += kPanel) {
      pulse_.beat();
    }
    const Eliminated& core = elimination.result();
    if (first == depth) m_.core = core;
    return first == depth;
  }

  Method& method_;
  const Launcher& launch_;
  bool definite_;
  double jitter_;
  Slack slack_;
  Pulse& pulse_;
  ApproximateInverse& m_;
  Ordering ordering_;
};

}  // namespace

std::size_t ApproximateInverse::bytes() const {
  return order.bytes + core.inverse_pivots.bytes + inverse_pivots.bytes + pattern.members.bytes +
         pattern.memberships.bytes + pattern.offsets.bytes +
         (factors[0].bytes + whitened[0].bytes + core.tall[0].bytes) * (symmetric ? 1 : 2);
}

double least_shift(const Problem& problem) {
  const HostArray& shift = problem.terms->shift;
  double least = shift.size() != 0 ? INFINITY : 0;
  for (Index k = 0; k < shift.size(); ++k) least = std::min(least, std::abs(shift[k]));
  return least;
}

Launcher factor_launcher(Device& device, Queue& queue, bool complex) {
  return {device, queue, {"solve/factor_stages.hpp", "PAIRMAT_FACTOR_STAGES"}, complex};
}

ApproximateInverse build_inverse(const Problem& problem, Method& method, Device& device,
                                 Queue& queue, InverseSize size, bool definite, Pulse& pulse) {
  const Stopwatch watch;
  ApproximateInverse inverse;
  inverse.device = &device;
  inverse.points = problem.sources->count();
  inverse.components = problem.kernel.rows();
  inverse.is_complex = problem.is_complex();
  inverse.symmetric = problem.is_symmetric();
  if (inverse.points == 0) return inverse;
  const Launcher launch = factor_launcher(device, queue, inverse.is_complex);
  InverseBuilder(problem, method, launch, definite, pulse, inverse).build(size);
  inverse.seconds = watch.seconds();
  return inverse;
}

}  // namespace pairmat::solving
