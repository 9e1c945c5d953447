// The plain double-precision form of a kernel, which the oracle calls pair by pair.
#pragma once

#include "tiles/dense_entry.hpp"
#include "tiles/oracle_arguments.hpp"

namespace pairmat {

template <class Spec>
struct OracleEntry {
  using M = Model<Spec, double, LibraryMaths>;
  using Kernel = typename M::Kernel;

  static void configure(const ConfigureArguments& a) {
    const Kernel kernel = construct<Kernel, typename M::Real>(a.parameters);
    memcpy(a.state->object_in_double, static_cast<const void*>(&kernel), sizeof kernel);
    for (int k = 0; k < a.dimension; ++k) {
      a.weights.in_double[k] = axis_weight(kernel, a.lengthscales[k]);
    }
  }

  static Rule entry(const OracleKernel& kernel, const OraclePoint& target,
                    const OraclePoint& source, Meeting meeting, double* block) {
    const DenseEntries<M> entries(*reinterpret_cast<const Kernel*>(kernel.state->object_in_double),
                                  kernel.axis_weights, kernel.dimension);
    typename DenseEntries<M>::Dense dense;
    const Rule rule =
        entries.entry({target.position, target.position, target.fields, 1},
                      {source.position, source.position, source.fields, 1}, meeting, dense);
    memcpy(block, static_cast<const void*>(&dense), sizeof dense);
    return rule;
  }

  static constexpr OracleFunctions functions{configure, entry};
};

}  // namespace pairmat
