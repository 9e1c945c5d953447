// NVRTC, aimed at one architecture. It is part of the CUDA module, and needs no card.
#pragma once

#include "kernels/compile/compiler.hpp"

namespace pairmat {

class NvrtcCompiler final : public Compiler {
 public:
  // `architecture` is 90 for sm_90. A driver loads code up to its own major version.
  NvrtcCompiler(int architecture, int newest_major);

  std::string identity() const override;
  Compiled compile(const Source& source, std::span<const EmbeddedFile> headers) const override;

  struct Api;

 private:
  int architecture_;
  const Api& api_;
};

}  // namespace pairmat
