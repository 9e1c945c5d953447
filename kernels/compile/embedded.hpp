// The headers that run-time compiles read, carried inside the library.
#pragma once

#include <span>

namespace pairmat {

struct EmbeddedFile {
  const char* name;  // As an #include spells it.
  const char* text;
};

std::span<const EmbeddedFile> embedded_headers();

// Changes whenever one of them does.
const char* embedded_headers_digest();

}  // namespace pairmat
