// Everything that defines an operator, checked and copied.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "kernels/resolved_kernel.hpp"
#include "plugin/coordinates.hpp"
#include "plugin/progress.hpp"

namespace pairmat {

struct Cloud {
  std::shared_ptr<const Coordinates> coordinates;
  std::map<std::string, HostArray> attributes;

  int count() const { return static_cast<int>(coordinates->count()); }
  // The listed attributes of point i, one after another.
  void gather(const std::vector<DeclaredAttribute>& wanted, Index i, double* fields) const;
};

inline int total_width(const std::vector<DeclaredAttribute>& attributes) {
  int width = 0;
  for (const DeclaredAttribute& attribute : attributes) width += attribute.width;
  return width;
}

// Columns ascend within a row, and none repeats.
struct Correction {
  std::vector<Index> offsets;  // Empty: none.
  std::vector<int> columns;
  HostArray values;
  bool replaces = false;
};

// Each diagonal is empty, one value, or a value for each row or column of A.
struct OuterTerms {
  HostArray left;
  HostArray weights;
  HostArray shift;
  Correction correction;
};

// How close to A a product must be, and what the planner may assume to get there.
struct Accuracy {
  double tolerance = 0;  // 0: exact.
  Index applies = 0;
  pairmat_method method = PAIRMAT_AUTO;
  bool checks_products = false;
};

// The parts are shared, so that changing one copies no other.
struct Problem {
  ResolvedKernel kernel;
  std::shared_ptr<const Cloud> targets;
  std::shared_ptr<const Cloud> sources;
  std::shared_ptr<const OuterTerms> terms;
  bool single = false;
  bool line_info = false;
  Accuracy accuracy;
  Progress progress;  // A copy's may be out of date once its set-up is over.

  bool self() const { return targets == sources; }
  int dimension() const { return kernel.request.dimension; }
  Index rows() const { return Index{targets->count()} * kernel.rows(); }
  Index columns() const { return Index{sources->count()} * kernel.columns(); }
  bool is_complex() const;
  bool is_symmetric() const;
};

// The relative error that the exact sum stays within.
constexpr double exact_bound(bool single) { return single ? 1e-5 : 1e-13; }

constexpr const char* method_name(pairmat_method method) {
  return method == PAIRMAT_MULTIPOLE  ? "multipole"
         : method == PAIRMAT_SKELETON ? "skeleton"
                                      : "exact";
}

// Checks that the two agree.
int dimension_of(const pairmat_array& sources, const pairmat_array& targets);

Parameters read_parameters(const pairmat_named_arrays& parameters, const ArrayReader& reader);

// Reads no points, only their form.
KernelRequest read_kernel_request(const pairmat_options& options, const ArrayReader& reader);

Problem read_problem(const pairmat_options& options, const ArrayReader& reader);

// Either may be null.
Problem with_points(Problem problem, const pairmat_points* sources, const pairmat_points* targets,
                    const ArrayReader& reader);

}  // namespace pairmat
