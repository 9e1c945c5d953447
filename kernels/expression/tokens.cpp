#include "kernels/expression/tokens.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace pairmat::expression {
namespace {

constexpr std::size_t kLongestText = 20000;
constexpr std::size_t kShownEitherSide = 60;

// Not <cctype>, which follows the host's locale.
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_name(char c) { return is_letter(c) || is_digit(c); }
bool is_printable(char c) { return c >= ' ' && c <= '~'; }

std::string_view leading_name(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, continues_name)};
}

// The text near a position, in one line of ASCII so that a caret lines up under it.
std::string excerpt(std::string_view text, std::size_t position) {
  const std::size_t first = position - std::min(position, kShownEitherSide);
  const std::size_t last = std::min(text.size(), position + kShownEitherSide);
  std::string line = first > 0 ? "..." : "";
  const std::size_t caret = line.size() + position - first;
  for (const char c : text.substr(first, last - first)) {
    const char stand_in = c == '\n' || c == '\t' || c == '\r' ? ' ' : '?';
    line += is_printable(c) ? c : stand_in;
  }
  return fmt::format("  {}{}\n  {:>{}}", line, last < text.size() ? "..." : "", '^', caret + 1);
}

}  // namespace

Tokens::Tokens(std::string_view text, std::string_view title) : text_(text), title_(title) {
  if (text.size() > kLongestText) {
    throw Fault(Cause::kernel, "the {} has {} characters, and the limit is {}: use a kernel file",
                title, text.size(), kLongestText);
  }
  next_ = scan(0);
}

bool Tokens::next_is(std::string_view symbol) const {
  return next_.kind == Token::Kind::symbol && next_.text == symbol;
}

Token Tokens::take() { return std::exchange(next_, scan(next_.position + next_.text.size())); }

bool Tokens::take_if(std::string_view symbol) {
  if (!next_is(symbol)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view symbol) {
  if (!take_if(symbol)) fail_expecting(fmt::format("'{}'", symbol));
}

void Tokens::fail(const Token& at, std::string_view problem, Cause cause) const {
  throw Fault(cause, "{}, character {}: {}\n{}", title_, at.position + 1, problem,
              excerpt(text_, at.position));
}

void Tokens::fail_expecting(std::string_view wanted) const {
  fail(next_, next_.kind == Token::Kind::end
                  ? fmt::format("expected {}, but the text ends", wanted)
                  : fmt::format("expected {}, but found '{}'", wanted, next_.text));
}

Token Tokens::scan(std::size_t position) const {
  position = std::min(text_.find_first_not_of(" \t\r\n", position), text_.size());
  const std::string_view rest = text_.substr(position);
  if (rest.empty()) return {Token::Kind::end, rest, position};
  if (is_letter(rest[0])) return {Token::Kind::name, leading_name(rest), position};
  if (is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]))) {
    return scan_number(position);
  }
  for (const std::string_view symbol :
       {"**", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "^",
        "<",  ">",  "!",  "?",  ":",  "(",  ")",  "[", "]", ",", "."}) {
    if (rest.starts_with(symbol)) return {Token::Kind::symbol, symbol, position};
  }
  fail({Token::Kind::symbol, rest, position},
       is_printable(rest[0]) ? fmt::format("unexpected character '{}'", rest[0])
                             : "unexpected character: an expression is plain ASCII");
}

Token Tokens::scan_number(std::size_t position) const {
  const std::string_view rest = text_.substr(position);
  Token token{Token::Kind::number, rest, position};
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), token.value);
  if (error != std::errc()) fail(token, "the number is outside the range of double precision");
  auto length = static_cast<std::size_t>(end - rest.data());
  const std::string_view suffix = leading_name(rest.substr(length));
  if (suffix == "i" || suffix == "j") {
    token.kind = Token::Kind::imaginary;
    ++length;
  }
  token.text = rest.substr(0, length);
  return token;
}

}  // namespace pairmat::expression
