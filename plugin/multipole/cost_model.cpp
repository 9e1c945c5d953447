#include "plugin/multipole/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "pairmat/kernel/vector.hpp"
#include "plugin/exact/tuning.hpp"
#include "plugin/multipole/basis.hpp"
#include "tiles/tree/translation.hpp"

namespace pairmat {
namespace {

// Measured on an H100 and on a processor with AVX-512.
struct Prices {
  double multiply_add;  // In a translation.
  double list_pair;     // A pair in a list, over one in the exact sum's plain loop.
  double task_rows;     // In a usual mirrored task.
  double launches;      // Of one product, whatever its size.
  double set_up;        // Likewise.
  double table;  // Over the cube of its rank. Less than it takes to work out, since it is cached.
};
constexpr Prices kGpuPrices{1.0 / 9, 1.4, 32, 1.5e8, 2e9, 300};
constexpr Prices kCpuPrices{1.0 / 14, 1.3, 128, 2e5, 3e7, 30};

const Prices& prices(bool gpu) { return gpu ? kGpuPrices : kCpuPrices; }

constexpr double kSingleOverDouble = 0.45;
constexpr double kMirroredOverPlain = 0.55;
constexpr double kMirroredInLists = 0.7;
// Of the sums that mirrored tasks leave, for each point. More would be most of a plan's memory.
constexpr double kMostEchoedBytes = 512;
constexpr double kDerivativeLoss = 8;    // Of accuracy, at the same rank.
constexpr double kProductsInASetUp = 2;  // The tree, the lists and the check.
// A translation between far boxes takes about this share of a basis's modes, each way.
constexpr double kModesThatMeet = 0.45;

}  // namespace

CostModel::CostModel(const Problem& problem, bool gpu) : problem_(problem), gpu_(gpu) {}

void CostModel::assume_general() { general_ = true; }

double CostModel::pair() const {
  const ResolvedKernel& kernel = problem_.kernel;
  return (kernel.declaration.complex_entries ? 2 : 1) * (general_ ? 1.7 : 1) *
         std::sqrt((kernel.rows() + kernel.columns()) / 2.0);
}

int CostModel::fields() const {
  return (problem_.kernel.declaration.complex_entries ? 2 : 1) * problem_.kernel.rows();
}

bool CostModel::mirrors(double pairs_a_point, int fields) const {
  const double sums = fields * pairs_a_point / 2 / prices(gpu_).task_rows;
  return problem_.self() && shares_mirror_image(problem_.kernel) &&
         sums * (single_ ? sizeof(float) : sizeof(double)) <= kMostEchoedBytes;
}

bool CostModel::mirrors(const Tree& tree, int fields) const {
  return mirrors(tree.near_pairs() / problem_.sources->count(), fields);
}

double CostModel::list_pair(bool mirrored) const {
  return pair() * prices(gpu_).list_pair * (mirrored ? kMirroredInLists : 1);
}

double CostModel::rank() const {
  const KernelRequest& request = problem_.kernel.request;
  double error = problem_.accuracy.tolerance;
  for (const Derivative derivative : {request.at_target, request.at_source}) {
    if (derivative != Derivative::none) error /= kDerivativeLoss;
  }
  return static_cast<double>(usual_rank(problem_.kernel, error)) * (general_ ? 1.3 : 1);
}

double CostModel::meeting_modes() const { return kModesThatMeet * rank() + kPanelRows / 2.0; }

// Splitting a box of n points in D dimensions spares 3^D n² (1 - 2^-D) pairs, and costs each of its
// 2^D children 6^D - 3^D translations: the two are equal at 2^D times the rank, in pairs.
int CostModel::leaf_size() const {
  constexpr double kLeast = 48;  // Smaller leaves cost more to list than to sum.
  const int dimension = problem_.dimension();
  const auto size = [&](bool mirrored) {
    const double price = prices(gpu_).multiply_add / list_pair(mirrored);
    return std::max(std::ldexp(meeting_modes() * std::sqrt(price), dimension), kLeast);
  };
  return static_cast<int>(size(mirrors(power_of(3, dimension) * size(true) / 2, fields())));
}

double CostModel::exact() const {
  return pair() * problem_.targets->count() * problem_.sources->count() *
         (problem_.self() ? kMirroredOverPlain : 1) * (problem_.single ? kSingleOverDouble : 1);
}

double CostModel::least_multipole() const {
  const double points = static_cast<double>(problem_.targets->count()) + problem_.sources->count();
  return prices(gpu_).launches + pair() * points * rank();
}

double CostModel::multipole(const Tree& tree) const {
  return multipole(tree, tree.translations() * square(meeting_modes()));
}

// A GPU's group of boxes does the translations that any of them needs, so gaps in a cloud save it
// only about their square root.
double CostModel::multipole(const Tree& tree, double multiply_adds) const {
  const int dimension = problem_.dimension();
  const double without_gaps =
      static_cast<double>(tree.boxes()) * (power_of(6, dimension) - power_of(3, dimension));
  if (gpu_ && multiply_adds > 0) multiply_adds *= std::sqrt(without_gaps / tree.translations());
  return least_multipole() + (tree.near_pairs() * list_pair(mirrors(tree, fields())) +
                              multiply_adds * prices(gpu_).multiply_add) *
                                 (single_ ? kSingleOverDouble : 1);
}

bool CostModel::pays(double multipole) const {
  const auto applies = static_cast<double>(problem_.accuracy.applies);
  return prices(gpu_).set_up + prices(gpu_).table * std::pow(rank(), 3) +
             (kProductsInASetUp + applies) * multipole <
         applies * exact();
}

double CostModel::affordable_rank() const {
  return std::cbrt(static_cast<double>(problem_.accuracy.applies) * exact() / prices(gpu_).table);
}

}  // namespace pairmat
