// Expressions to translate, for the tests of the front end.
#pragma once

#include <string>

#include "kernels/expression/expression.hpp"

namespace pairmat::test {

// Both sides offer `mass` and `normal`. The parameters are those of A, B, Z (complex) and G (a
// table) that the texts name.
inline ExpressionRequest request_for(const std::string& text, const std::string& at_zero = "") {
  const std::map<std::string, int> attributes = {{"mass", 1}, {"normal", 3}};
  ExpressionRequest request{text, at_zero, 3, {}, attributes, attributes};
  const Parameters known = {
      {"A", {{0.25}}}, {"B", {{-1.5}}}, {"Z", {{{2, 0.5}}, true}}, {"G", {{0, 1, 4, 9, 16}}}};
  for (const auto& parameter : known) {
    if ((text + at_zero).find(parameter.first) != std::string::npos)
      request.parameters.insert(parameter);
  }
  return request;
}

}  // namespace pairmat::test
