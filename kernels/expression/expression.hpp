// Turns a formula such as exp(-kappa*r)/r into the text of a kernel file.
#pragma once

#include <map>
#include <string>

#include "kernels/declaration.hpp"

namespace pairmat {

struct ExpressionRequest {
  std::string text;
  std::string at_zero;  // Empty: none.
  int dimension = 3;
  Parameters parameters;
  std::map<std::string, int> target_attributes;  // What the user supplied, with its width.
  std::map<std::string, int> source_attributes;
};

struct TranslatedExpression {
  // Both texts depend on the parameters' names and kinds, never on their values, and have the
  // same declaration.
  std::string source;          // Rearranged for speed.
  std::string literal_source;  // As the user wrote it, for the oracle.
  Declaration declaration;
  // Values for the declared parameters that the user does not supply, such as the limit at r = 0.
  Parameters derived;
};

// Throws a Fault that names what is wrong and where.
TranslatedExpression translate_expression(const ExpressionRequest& request);

}  // namespace pairmat
