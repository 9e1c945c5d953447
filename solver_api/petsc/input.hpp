// What the matrix is made from, by options, files or calls. Every rank holds all of it.
#pragma once

#include <petscmat.h>

#include <map>
#include <string>
#include <vector>

#include "pairmat/pairmat.hpp"

namespace pairmat::petsc {

// A range of points.
struct Range {
  PetscInt begin = 0;
  PetscInt end = 0;

  PetscInt size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

// A row for each point of all ranks. With no width it is absent.
struct Table {
  std::vector<double> values;
  PetscInt width = 0;
  PetscInt given_here = PETSC_DECIDE;  // The rows that this rank gave by a call.

  PetscInt rows() const { return width == 0 ? 0 : static_cast<PetscInt>(values.size() / width); }
  Array part(Range range) const {
    return {values.data() + range.begin * width, range.size(), width};
  }
};

struct Cloud {
  Table coordinates;
  std::map<std::string, Table> attributes;
};

struct Input {
  Options options;  // All that does not belong to a point.
  Cloud sources;
  Cloud targets;
  Table weights;
  std::vector<PetscScalar> shift{0};  // What options.shift holds.
  // A diagonal block with more rows stays matrix-free. At this size a dense one takes 512 MiB.
  PetscInt dense_rows = 8192;

  bool has_targets() const { return targets.coordinates.width != 0; }
  const Cloud& row_cloud() const { return has_targets() ? targets : sources; }
};

// Collective: all ranks' rows, in the order of the ranks.
Table gather(MPI_Comm comm, PetscInt count, PetscInt width, const PetscReal* values);

// Collective: the dataset at FILE:PATH, which the first rank reads.
Table read_table(MPI_Comm comm, const std::string& reference);

// Real if it can be, since that is how the library tells a real parameter from a complex one.
Array parameter(const std::vector<PetscScalar>& values);

// PetscOptionItems is a struct before PETSc 3.23, and a pointer since.
using OptionItems = std::remove_pointer_t<PetscOptionItems>*;

// Collective. Returns whether any option was set.
bool read_options(MPI_Comm comm, OptionItems items, Input& input);

}  // namespace pairmat::petsc
