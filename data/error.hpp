#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace pairmat::data {

// What the user gave cannot be used.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Nothing is wrong with the file, but the user has to say what in it is meant.
class OpenChoice : public InputError {
 public:
  using InputError::InputError;
};

// The machine failed: a full disk, a folder that cannot be written.
class SystemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw InputError(fmt::format(message, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
[[noreturn]] void ask(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw OpenChoice(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace pairmat::data
