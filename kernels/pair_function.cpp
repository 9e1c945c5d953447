#include "kernels/pair_function.hpp"

#include <algorithm>
#include <optional>

#include "kernels/compile/cache.hpp"
#include "kernels/compile/cpu_compiler.hpp"
#include "kernels/compile/program_text.hpp"
#include "kernels/compile/shared_object.hpp"
#include "kernels/parameter_block.hpp"

namespace pairmat {

struct PairFunction::Storage {
  struct alignas(kParameterAlignment) Aligned {
    double numbers[kParameterAlignment / sizeof(double)];
  };

  std::optional<SharedObject> code;
  std::vector<Aligned> parameters;
  std::vector<double> axis_weights;
  KernelState state;
};

bool PairFunction::is_precompiled(const ResolvedKernel& kernel) {
  return kernel.builtin != nullptr && !kernel.differentiated();
}

PairFunction::PairFunction(const ResolvedKernel& kernel)
    : rows_(kernel.rows()), columns_(kernel.columns()) {
  const ParameterBlock block = parameter_block(kernel);
  auto storage = std::make_shared<Storage>();
  if (is_precompiled(kernel)) {
    functions_ = kernel.builtin->oracle;
  } else {
    storage->code.emplace(compile_cached(CpuCompiler(), {oracle_program(kernel)}).binary);
    functions_ = *static_cast<const OracleFunctions*>(storage->code->symbol("oracle"));
  }
  storage->parameters.resize(block.numbers.size() * sizeof(double) / kParameterAlignment + 1);
  auto* parameters = reinterpret_cast<double*>(storage->parameters.data());
  std::ranges::copy(block.numbers, parameters);
  storage->axis_weights.resize(block.lengthscales.size());
  const int dimension = kernel.request.dimension;
  functions_.configure({parameters,
                        block.lengthscales.data(),
                        &storage->state,
                        {nullptr, storage->axis_weights.data()},
                        dimension});
  kernel_ = {&storage->state, storage->axis_weights.data(), dimension};
  storage_ = std::move(storage);
}

}  // namespace pairmat
