// Turns source text into loadable code.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "kernels/compile/embedded.hpp"
#include "kernels/fault.hpp"
#include "tiles/arguments.hpp"

namespace pairmat {

struct Compiled {
  std::string binary;  // A cubin or a shared object.
  std::string log;
  std::string ptx;
};

struct Source {
  std::string text;
  bool line_info = false;
};

class Compiler {
 public:
  virtual ~Compiler() = default;

  // Everything but the source that affects the result: version, options and target.
  virtual std::string identity() const = 0;

  // Throws a Fault with the compiler's messages.
  virtual Compiled compile(const Source& source, std::span<const EmbeddedFile> headers) const = 0;
};

// The first errors of a compiler's log.
inline Fault compile_fault(std::string_view log) {
  constexpr std::size_t kLongestLog = 4000;
  return {Cause::kernel, "the kernel does not compile:\n{}", log.substr(0, kLongestLog)};
}

// The record that starts with Record's mark.
template <class Record>
Record find_record(const Compiled& compiled) {
  Record record{};
  const std::size_t at = compiled.binary.find(std::string_view(record.mark, kMarkLength));
  if (at == std::string::npos || at + sizeof record > compiled.binary.size()) {
    throw Fault(Cause::system, "the compiler's output lacks a record that its source defines");
  }
  std::memcpy(&record, compiled.binary.data() + at, sizeof record);
  return record;
}

}  // namespace pairmat
