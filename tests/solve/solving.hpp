// Solves and preconditioners on dense matrices, and the independent check of their results.
#pragma once

#include "tests/plugin/support.hpp"

namespace pairmat::test {

struct Solved : Solution {
  Dense x;
};

// In double precision on the host, into an X full of NaN unless there is a guess.
Solved solved(const Operator& op, const Dense& b, SolveOptions how = {},
              const Dense* guess = nullptr);

// The largest |b - Ax| / |b| of the columns.
double residual_of(const Dense& matrix, const Dense& x, const Dense& b);

// It converged, and the dense matrix agrees with the residual that it reports.
testing::AssertionResult solves(const Solved& result, const Dense& matrix, const Dense& b,
                                double rtol);

Dense inverse_times(const Preconditioner& m, const Dense& x,
                    pairmat_operation operation = PAIRMAT_NO_TRANSPOSE);

Problem shifted(Problem problem, Number shift);

// A Gaussian, for systems that are too large to write out.
Options covariance(const Dense& points, double lengthscale, double shift);

}  // namespace pairmat::test
