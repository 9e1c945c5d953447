// The system's C++ compiler, aimed at this machine's processor.
#pragma once

#include <string>

#include "kernels/compile/compiler.hpp"

namespace pairmat {

class CpuCompiler final : public Compiler {
 public:
  // Takes PAIRMAT_CXX, or else the first of g++, clang++ and c++ on the PATH.
  CpuCompiler();

  bool found() const { return !path_.empty(); }
  std::string identity() const override;
  Compiled compile(const Source& source, std::span<const EmbeddedFile> headers) const override;

 private:
  void require() const;

  std::string path_;
};

// The processor's model name.
std::string processor_name();

}  // namespace pairmat
