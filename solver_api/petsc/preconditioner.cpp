// The preconditioner type. Each rank builds it for the whole matrix and keeps its own rows of the
// result: blocks of points that overlap in space would precondition next to nothing, and its O(N)
// cost is small beside a rank's product.
#include <petsc/private/pcimpl.h>

#include <optional>

#include "state.hpp"

namespace pairmat::petsc {
namespace {

struct Inverse {
  PreconditionerOptions options;
  std::optional<Preconditioner> unscaled;
  PetscScalar scale = 1;
  Owned<VecScatter> to_all;  // Null on one rank, like the next two.
  Owned<Vec> whole_x;
  Owned<Vec> whole_y;
};

Inverse& inverse(PC pc) { return *static_cast<Inverse*>(pc->data); }

// The matrix is scale * (its operator + shift/scale * I).
Preconditioner unscaled_inverse(Mat A, int ranks, const PreconditionerOptions& options) {
  const State& matrix = state(A);
  if (matrix.scale == 0.0) throw bad_input("the matrix is scaled by zero");
  if (ranks == 1 && matrix.shift == 0.0) return Preconditioner(*matrix.block->own(), options);
  if (matrix.input.options.kernel.empty()) {
    throw bad_input("a diagonal block does not pass MatShift on; use -mat_pairmat_shift");
  }
  return Preconditioner(matrix.block->whole(matrix.input, matrix.shift / matrix.scale), options);
}

void create_scatter(Mat A, Inverse& self) {
  Vec created = nullptr;
  check(MatCreateVecs(A, &created, nullptr));
  const Owned<Vec> part(created);
  VecScatter scatter = nullptr;
  check(VecScatterCreateToAll(part.get(), &scatter, &created));
  self.to_all.reset(scatter);
  self.whole_x.reset(created);
  check(VecDuplicate(self.whole_x.get(), &created));
  self.whole_y.reset(created);
}

PetscErrorCode reset_inverse(PC pc) {
  inverse(pc) = {inverse(pc).options, {}, 1, {}, {}, {}};
  return kSuccess;
}

PetscErrorCode set_up_inverse(PC pc) {
  return guarded([&] {
    Mat A = pc->pmat;
    if (!is_pairmat(A)) {
      throw bad_input(std::string("the preconditioner needs a matrix of type pairmat, not ") +
                      object(A)->type_name);
    }
    built(A);
    require_square_blocks(A);
    check(reset_inverse(pc));
    Inverse& self = inverse(pc);
    const int ranks = A->rmap->size;
    agree(comm(A), outcome_of([&] { self.unscaled = unscaled_inverse(A, ranks, self.options); }));
    self.scale = state(A).scale;
    if (ranks > 1) create_scatter(A, self);
  });
}

template <class Vectors>
void apply_here(const Inverse& self, pairmat_operation operation, Vectors x, Vectors y) {
  const Borrowed in(x, Use::read);
  const Borrowed out(y, Use::write);
  if (in.columns.count == 0) return;
  self.unscaled->apply(
      in.columns.view(), out.columns.view(),
      {operation, 1.0 / number(self.scale), 0, stream_for(in.columns, out.columns)});
}

void scatter(VecScatter plan, Vec from, Vec to, ScatterMode mode) {
  check(VecScatterBegin(plan, from, to, INSERT_VALUES, mode));
  check(VecScatterEnd(plan, from, to, INSERT_VALUES, mode));
}

template <pairmat_operation operation>
PetscErrorCode apply_inverse(PC pc, Vec x, Vec y) {
  return guarded([&] {
    const Inverse& self = inverse(pc);
    if (!self.to_all) return apply_here(self, operation, x, y);
    scatter(self.to_all.get(), x, self.whole_x.get(), SCATTER_FORWARD);
    agree(PetscObjectComm(object(pc)),
          outcome_of([&] { apply_here(self, operation, self.whole_x.get(), self.whole_y.get()); }));
    scatter(self.to_all.get(), self.whole_y.get(), y, SCATTER_REVERSE_LOCAL);
  });
}

PetscErrorCode apply_to_columns(PC pc, Mat x, Mat y) {
  return guarded([&] { apply_here(inverse(pc), PAIRMAT_NO_TRANSPOSE, x, y); });
}

PetscErrorCode read_inverse_options(PC pc, OptionItems PetscOptionsObject) {
  return guarded([&] {
    PreconditionerOptions& options = inverse(pc).options;
    // To the library 0 means its own choice, and a negative count none.
    const auto read = [&](const char* name, const char* help, PetscInt least, int& count) {
      PetscInt value = count;
      PetscBool set = PETSC_FALSE;
      check(PetscOptionsInt(name, help, "PCPAIRMAT", value, &value, &set));
      if (!set) return;
      if (value < least) throw bad_input(name + (" must be at least " + std::to_string(least)));
      count = value == 0 ? -1 : static_cast<int>(std::min<PetscInt>(value, INT_MAX));
    };
    read("-pc_pairmat_neighbours", "Points in a row of the sparse factor", 1, options.neighbours);
    read("-pc_pairmat_landmarks", "Points that all rows share", 0, options.landmarks);
    PetscBool definite = options.definite ? PETSC_TRUE : PETSC_FALSE;
    check(PetscOptionsBool("-pc_pairmat_definite", "Positive definite, as MINRES needs",
                           "PCPAIRMAT", definite, &definite, nullptr));
    options.definite = definite;
  });
}

PetscErrorCode view_inverse(PC pc, PetscViewer viewer) {
  return guarded([&] {
    if (!is_ascii(viewer) || !inverse(pc).unscaled) return;
    check(PetscViewerASCIIPrintf(viewer, "%s\n", inverse(pc).unscaled->describe().c_str()));
  });
}

PetscErrorCode destroy_inverse(PC pc) {
  delete static_cast<Inverse*>(std::exchange(pc->data, nullptr));
  return kSuccess;
}

}  // namespace

PetscErrorCode create_preconditioner(PC pc) {
  return guarded([&] {
    pc->data = new Inverse;
    auto& ops = *pc->ops;
    ops.setup = set_up_inverse;
    ops.apply = apply_inverse<PAIRMAT_NO_TRANSPOSE>;
    ops.applytranspose = apply_inverse<PAIRMAT_TRANSPOSE>;
    ops.setfromoptions = read_inverse_options;
    ops.view = view_inverse;
    ops.reset = reset_inverse;
    ops.destroy = destroy_inverse;
    int ranks = 0;
    check_mpi(MPI_Comm_size(PetscObjectComm(object(pc)), &ranks));
    if (ranks == 1) ops.matapply = apply_to_columns;  // Else PETSc goes column by column.
  });
}

}  // namespace pairmat::petsc
