// The one exception type inside the library. The C boundary turns it into a status and a message.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace pairmat {

// In the order of pairmat_status.
enum class Cause : std::uint8_t { input = 1, kernel, numerical, memory, system, cancelled };

class Fault : public std::runtime_error {
 public:
  template <class... Args>
  Fault(Cause cause, fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace pairmat
