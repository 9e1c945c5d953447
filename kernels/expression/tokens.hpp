// Splits an expression into tokens, and points at them in messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/fault.hpp"

namespace pairmat::expression {

struct Token {
  enum class Kind : std::uint8_t { number, imaginary, name, symbol, end };

  Kind kind = Kind::end;
  std::string_view text;
  std::size_t position = 0;
  double value = 0;
};

class Tokens {
 public:
  // `title` is what messages call the text.
  Tokens(std::string_view text, std::string_view title);

  const Token& peek() const { return next_; }
  bool next_is(std::string_view symbol) const;
  Token take();
  bool take_if(std::string_view symbol);
  void expect(std::string_view symbol);

  [[noreturn]] void fail(const Token& at, std::string_view problem,
                         Cause cause = Cause::kernel) const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

 private:
  Token scan(std::size_t position) const;
  Token scan_number(std::size_t position) const;

  std::string_view text_;
  std::string_view title_;
  Token next_;
};

}  // namespace pairmat::expression
