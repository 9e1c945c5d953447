// A kernel in plain double precision with the platform's maths, callable from the host.
#pragma once

#include <complex>
#include <memory>

#include "kernels/resolved_kernel.hpp"

namespace pairmat {

class PairFunction {
 public:
  explicit PairFunction(const ResolvedKernel& kernel);

  // Whether it is in the library already, and so needs no compiler.
  static bool is_precompiled(const ResolvedKernel& kernel);

  int dimension() const { return kernel_.dimension; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }

  // Writes the block row by row.
  Rule operator()(const OraclePoint& target, const OraclePoint& source, Meeting meeting,
                  std::complex<double>* block) const {
    return functions_.entry(kernel_, target, source, meeting, reinterpret_cast<double*>(block));
  }

 private:
  struct Storage;
  std::shared_ptr<const Storage> storage_;
  OracleFunctions functions_{};
  OracleKernel kernel_{};
  int rows_;
  int columns_;
};

}  // namespace pairmat
