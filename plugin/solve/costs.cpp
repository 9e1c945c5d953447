#include "plugin/solve/costs.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "plugin/tree/cost_model.hpp"
#include "tiles/solve/factor_stages.hpp"

namespace pairmat::solving {
namespace {

// Measured on an H100, and on a processor with AVX-512 as if it had eight cores.
struct Rates {
  double operation;      // Of a pair in a tile loop, in double precision.
  double single_share;   // Of that.
  double entry;          // Of a pair outside the tile loops, besides its operations.
  double elimination;    // A multiply-add in a local system,
  double deflation;      // and in the landmarks' part.
  double byte;           // Through memory.
  double launch;         // With its share of the waits.
  double ordered_point;  // Its part of the tree and the order.
  double neighbour;
  double extra_axis;  // What each beyond three adds to that.
  double operator_point;
};
constexpr Rates kGpuRates{2.6e-14, 0.4,  1.5e-11, 3.4e-13, 2e-13, 6e-13,
                          8e-6,    8e-9, 3e-10,   7e-10,   1e-7};
constexpr Rates kCpuRates{4e-12, 0.45, 4.5e-9, 8e-12, 1.2e-11, 2e-11, 1e-6, 5e-7, 5e-8, 2e-8, 1e-7};

const Rates& rates(const DeviceFacts& device) { return device.gpu() ? kGpuRates : kCpuRates; }

// Consumer cards run double precision at a small fraction of single's rate.
double double_penalty(const DeviceFacts& device) {
  const int sm = device.architecture;
  return !device.gpu() || sm == 80 || sm == 90 || sm == 100 ? 1 : 16;
}

}  // namespace

bool may_use_a_tree(const Problem& problem) {
  return problem.accuracy.tolerance == 0 && problem.accuracy.method == PAIRMAT_AUTO &&
         problem.dimension() <= kTreeAxes;
}

Costs::Costs(const Problem& problem, Device& device, Index columns)
    : problem_(problem),
      device_(device.facts()),
      columns_(static_cast<double>(columns)),
      points_(problem.sources->count()),
      components_(problem.kernel.rows()),
      parts_(problem.is_complex() ? 2 : 1),
      sides_(problem.is_symmetric() ? 1 : 2),
      operations_(operations_in_a_pair(problem, device)) {}

double Costs::pair(bool single) const {
  const double sums = square(components_ * parts_) * (columns_ - 1);
  return (operations_ + sums) * rates(device_).operation *
         (single ? rates(device_).single_share : double_penalty(device_));
}

double Costs::exact_product(bool single) const {
  const bool mirrored = problem_.self() && problem_.kernel.symmetric() && columns_ <= 4;
  return points_ * problem_.targets->count() * pair(single) * (mirrored ? 0.5 : 1);
}

// A point meets about as many others as a few leaves hold, and as many modes. A pass takes four
// right-hand sides.
double Costs::tree_product(double tolerance) const {
  constexpr double kPairsPerRank = 25;
  constexpr double kLaunches = 40;
  const auto rank = static_cast<double>(usual_rank(problem_.kernel, tolerance));
  return (points_ * kPairsPerRank * rank * operations_ * rates(device_).operation *
              double_penalty(device_) +
          kLaunches * rates(device_).launch) *
         std::ceil(columns_ / 4);
}

double Costs::operator_set_up(double tolerance) const {
  constexpr double kLaunches = 100;
  constexpr double kTablesPerCubedRank = 3e-7;
  constexpr double kLeastTables = 0.5;
  const double any = points_ * rates(device_).operator_point + kLaunches * rates(device_).launch;
  if (tolerance == 0) return any;
  const auto rank = static_cast<double>(usual_rank(problem_.kernel, tolerance));
  return any + kLeastTables + kTablesPerCubedRank * std::pow(rank, 3);
}

double Costs::krylov_step() const {
  constexpr double kLaunches = 13;
  constexpr double kVectorsMoved = 20;
  return kLaunches * rates(device_).launch + kVectorsMoved * points_ * components_ * parts_ *
                                                 columns_ * sizeof(double) * rates(device_).byte;
}

// A small local system is bound by the latency of its steps, and a shallow product by its results.
double Costs::inverse_set_up(InverseSize size) const {
  constexpr double kIdleOrder = 200;
  constexpr double kIdleDepth = 40;
  const Rates& rate = rates(device_);
  const double width = size.neighbours + 1;
  const double n = width * components_;
  const double depth = size.landmarks * components_;
  const double entries = (width * width / 2 + size.landmarks) * sides_;
  const double eliminations = n * n * (n + kIdleOrder) / 3;
  const double deflations =
      sides_ * (depth + kIdleDepth) * (n * (n + kTile) / 2 + components_ * (depth + 4 * n));
  const double launches =
      70 + 10 * std::log2(points_ + 1) + depth / kPanel * (35 + depth / 30) * parts_;
  const double each =
      rate.ordered_point +
      width * (rate.neighbour + rate.extra_axis * std::max(problem_.dimension() - 3, 0)) +
      entries * (rate.entry * square(components_) + 3 * operations_ * rate.operation) +
      (eliminations * rate.elimination * parts_ + deflations * rate.deflation * square(parts_)) *
          double_penalty(device_);
  return launches * rate.launch + points_ * each;
}

double Costs::inverse_product(InverseSize size) const {
  constexpr double kLaunches = 7;
  const double numbers =
      points_ * square(components_) * parts_ * (4.0 * size.neighbours + 2.0 * size.landmarks);
  return kLaunches * rates(device_).launch +
         numbers * sizeof(double) * rates(device_).byte * (1 + (columns_ - 1) / 2);
}

InverseSize Costs::possible(InverseSize size) const {
  const int points = problem_.sources->count();
  const int components = problem_.kernel.rows();
  const auto scalar_bytes = static_cast<Index>(parts_ * sizeof(double));
  const int room = most_local_bytes(device_.gpu() ? device_.architecture : 80);
  size.landmarks = components > kPanel ? 0 : std::min(size.landmarks, points);
  size.neighbours =
      std::min({size.neighbours, points - 1, INT_MAX / std::max(points, 1) - 1, room / 512});
  while (size.neighbours > 0 && SolveLocally::bytes_for(Index{size.neighbours + 1} * components,
                                                        scalar_bytes, device_.gpu()) > room) {
    --size.neighbours;
  }
  size.neighbours = std::max(size.neighbours, 0);
  return size;
}

// The sparse factors, with what sorting them takes, get a quarter of the memory, and the landmarks
// a sixteenth.
InverseSize Costs::fitted(InverseSize size) const {
  constexpr double kIndexBytes = 32;
  size = possible(size);
  const double each = static_cast<double>(device_.memory_bytes) / std::max(points_, 1.0);
  const double block = square(components_) * parts_ * sides_ * sizeof(double);
  size.neighbours =
      static_cast<int>(std::min<double>(size.neighbours, each / 4 / (block + kIndexBytes)));
  if (const double most = each / 16 / block; size.landmarks > most) {
    const int panel = kPanel / problem_.kernel.rows();
    size.landmarks = static_cast<int>(most) / panel * panel;
  }
  return size;
}

}  // namespace pairmat::solving
