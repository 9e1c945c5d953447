#include "plugin/solve/inverse.hpp"

#include "tiles/solve/factor_stages.hpp"

namespace pairmat::solving {
namespace {

// The factors' rows, from batches of local matrices.
void solve_locally(const Workshop& shop, ApproximateInverse& inverse) {
  const Launcher& launch = shop.launch;
  const Neighbourhoods& pattern = inverse.pattern;
  const Index points = inverse.points - pattern.first_place;
  const Index components = inverse.components;
  const Index n = pattern.width * components;
  inverse.inverse_pivots = launch.scalars(points * components);
  inverse.factors[1] = launch.scalars(points * components * n);
  inverse.factors[0] =
      inverse.symmetric ? inverse.factors[1] : launch.scalars(points * components * n);

  // A GPU's batch is many waves of blocks, and the CPU's stays in its cache.
  const bool gpu = launch.device.facts().gpu();
  const Index batch_bytes = Index{gpu ? 96 : 16} << 20;
  const Index batch = std::min(points, batch_bytes / (n * n * launch.scalar_bytes()));
  const Buffer matrices = launch.scalars(batch * n * n);
  const Strided stack{matrices.as(), n, 1, launch.scalar_type()};
  for (Index first = 0; first < points; first += batch) {
    const int* members = pattern.members.as<int>() + first * pattern.width;
    const Groups groups{members,          members,       inverse.order.as<int>(),
                        pattern.width,    pattern.width, std::min(batch, points - first),
                        inverse.symmetric};
    shop.fill(groups, stack);
    shop.deflate(groups, stack, inverse.landmarks);
    const auto rows_of = [&](int side) {
      return launch.scalar_at(inverse.factors[side], first * components * n);
    };
    launch(SolveLocally{stack.data, members, inverse.symmetric ? nullptr : rows_of(0), rows_of(1),
                        launch.scalar_at(inverse.inverse_pivots, first * components), pattern.width,
                        inverse.components},
           groups.count, static_cast<int>(SolveLocally::bytes_for(n, launch.scalar_bytes(), true)));
    shop.pulse.beat();
  }
  launch.queue.wait();
}

}  // namespace

std::size_t ApproximateInverse::bytes() const {
  return order.bytes + landmarks.inverse_pivots.bytes + inverse_pivots.bytes +
         pattern.members.bytes + pattern.memberships.bytes + pattern.offsets.bytes +
         (landmarks.tall[0].bytes + factors[0].bytes) * (symmetric ? 1 : 2);
}

// A slightly heavier diagonal keeps a semidefinite matrix definite, in spite of the rounding errors
// of thousands of entries.
void Workshop::fill(const Groups& groups, const Strided& stack) const {
  const pairmat_array block{stack.data,
                            0,
                            0,
                            stack.row_stride,
                            stack.column_stride,
                            static_cast<std::int32_t>(stack.type),
                            PAIRMAT_DEVICE};
  method.entries({nullptr, nullptr, block, false, groups, 1 + (problem.single ? 4e-6 : 1e-12)});
}

void Workshop::deflate(const Groups& groups, const Strided& stack,
                       const Landmarks& landmarks) const {
  if (landmarks.depth == 0) return;
  const Deflate stage{groups,
                      stack,
                      landmarks.tall[0].as(),
                      landmarks.tall[1].as(),
                      landmarks.inverse_pivots.as(),
                      landmarks.pitch,
                      landmarks.depth,
                      problem.kernel.rows()};
  launch(stage, groups.count * stage.tiles_each());
}

Launcher factor_launcher(Device& device, Queue& queue, bool complex) {
  return {device, queue, {"factor_stages.hpp", "PAIRMAT_FACTOR_STAGES"}, complex};
}

ApproximateInverse build_inverse(const Problem& problem, Method& method, Device& device,
                                 Queue& queue, InverseSize size, Pulse& pulse) {
  const Stopwatch watch;
  ApproximateInverse inverse;
  inverse.device = &device;
  inverse.points = problem.sources->count();
  inverse.components = problem.kernel.rows();
  inverse.is_complex = problem.is_complex();
  inverse.symmetric = problem.is_symmetric();
  if (inverse.points == 0) return inverse;
  const Launcher launch = factor_launcher(device, queue, inverse.is_complex);
  const Ordering ordering(problem, device, queue, size.landmarks);
  const Workshop shop{problem, method, launch, ordering, pulse};
  inverse.order = ordering.order();
  inverse.landmarks = eliminate_landmarks(shop, size.landmarks);
  inverse.pattern = ordering.neighbourhoods(inverse.landmarks.points, size.neighbours);
  solve_locally(shop, inverse);
  inverse.seconds = watch.seconds();
  return inverse;
}

}  // namespace pairmat::solving
