// Shields a computation from the host's floating-point mode, and the host from the computation.
#pragma once

#include <cfenv>

namespace pairmat {

// Kernels divide by zero on purpose, which would stop a host that traps it. While this lives, the
// thread rounds to nearest and traps nothing; afterwards its mode and flags are as they were.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace pairmat
