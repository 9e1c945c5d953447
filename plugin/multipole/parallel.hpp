// A loop on OpenMP threads whose body may throw.
#pragma once

#include <exception>

#include "kernels/default_arithmetic.hpp"
#include "pairmat/kernel/traits.hpp"

namespace pairmat {

template <class Body>
void parallel_for(Index count, const Body& body) {
  std::exception_ptr failure;
#pragma omp parallel if (count > 1)
  {
    const DefaultArithmetic arithmetic;
#pragma omp for schedule(dynamic) nowait
    for (Index k = 0; k < count; ++k) {
      try {
        body(k);
      } catch (...) {
#pragma omp critical(pairmat_failure)
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pairmat
