// From what the user typed (a name, a formula or a file) to one source text and its declarations.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/builtins.hpp"
#include "kernels/compile/compiler.hpp"
#include "kernels/declaration.hpp"

namespace pairmat {

inline constexpr int kMostDimensions = 65536;

struct KernelRequest {
  std::string text;
  std::string at_zero;
  int dimension = 0;
  Parameters parameters;
  std::map<std::string, int> target_attributes;  // What the user supplied, with its width.
  std::map<std::string, int> source_attributes;
  Derivative at_target = Derivative::none;
  Derivative at_source = Derivative::none;
};

enum class KernelForm : std::uint8_t { builtin, expression, file };

struct ResolvedKernel {
  KernelRequest request;
  KernelForm form = KernelForm::builtin;
  const Builtin* builtin = nullptr;
  std::string file_text;
  std::string source;
  std::string literal_source;  // What the oracle compiles.
  Declaration declaration;     // Of the kernel itself, before any derivative.
  Parameters derived;          // Parameters that an expression supplies for itself.
  bool per_axis = false;       // The lengthscale differs by axis.

  // The rest is as the operator sees the kernel, derivatives included.
  bool differentiated() const;
  int rows() const;
  int columns() const { return declaration.columns; }
  bool symmetric() const;
  Reads reads() const;
  std::vector<DeclaredAttribute> target_attributes() const;
  std::vector<DeclaredAttribute> source_attributes() const;

  // "the kernel laplace", for messages.
  std::string title() const;
};

// The parameters that a user may give.
std::vector<DeclaredParameter> public_parameters(const Declaration& declaration,
                                                 const Parameters& derived = {});

// Only a file needs the compiler, to read its declarations.
ResolvedKernel resolve_kernel(KernelRequest request,
                              const std::function<std::unique_ptr<Compiler>()>& compiler);

// The same kernel with some parameters changed. A file is not read again.
ResolvedKernel with_parameters(ResolvedKernel kernel, const Parameters& changed);

}  // namespace pairmat
