// The functions that an expression may call, and what the passes need to know of each.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace pairmat::expression {

// NOLINTNEXTLINE(performance-enum-size): flags are combined as unsigned.
enum Trait : unsigned {
  kTakesComplex = 1,
  kEven = 2,
  kOdd = 4,
  kCommutes = 8,
  kJumps = 16,    // A rounding error in an operand can change the result by a whole step.
  kHidesNaN = 32  // An operand that is NaN can give a finite, wrong result.
};

struct Function {
  std::string_view name;
  int arity;
  unsigned traits = 0;
};

// clang-format off
inline constexpr auto kFunctions = std::to_array<Function>({
    {"sqrt", 1, kTakesComplex}, {"cbrt", 1, kOdd}, {"pow", 2, kTakesComplex},
    {"hypot", 2, kEven | kCommutes}, {"fma", 3},
    {"exp", 1, kTakesComplex}, {"exp2", 1}, {"expm1", 1},
    {"log", 1, kTakesComplex}, {"log2", 1}, {"log10", 1}, {"log1p", 1},
    {"sin", 1, kTakesComplex | kOdd}, {"cos", 1, kTakesComplex | kEven}, {"tan", 1, kOdd},
    {"asin", 1, kOdd}, {"acos", 1}, {"atan", 1, kOdd}, {"atan2", 2},
    {"sinh", 1, kTakesComplex | kOdd}, {"cosh", 1, kTakesComplex | kEven}, {"tanh", 1, kOdd},
    {"asinh", 1, kOdd}, {"acosh", 1}, {"atanh", 1, kOdd},
    {"erf", 1, kOdd}, {"erfc", 1}, {"tgamma", 1}, {"lgamma", 1},
    {"fabs", 1, kEven}, {"fdim", 2}, {"copysign", 2, kJumps}, {"nextafter", 2, kJumps},
    {"fmin", 2, kCommutes | kHidesNaN}, {"fmax", 2, kCommutes | kHidesNaN},
    {"floor", 1, kJumps}, {"ceil", 1, kJumps}, {"logb", 1, kJumps | kEven},
    {"trunc", 1, kJumps | kOdd}, {"round", 1, kJumps | kOdd}, {"rint", 1, kJumps | kOdd},
    {"fmod", 2, kJumps}, {"remainder", 2, kJumps},
    {"real", 1, kTakesComplex | kOdd}, {"imag", 1, kTakesComplex | kOdd},
    {"conj", 1, kTakesComplex | kOdd},
    // The parser writes these in terms of those above.
    {"abs", 1, kTakesComplex}, {"arg", 1, kTakesComplex}, {"min", 2}, {"max", 2}, {"rsqrt", 1},
    {"ldexp", 2}, {"scalbn", 2}, {"scalbln", 2}, {"nexttoward", 2}, {"ilogb", 1}, {"nearbyint", 1},
    {"lrint", 1}, {"llrint", 1}, {"lround", 1}, {"llround", 1},
    // Operators.
    {"<", 2, kJumps}, {"<=", 2, kJumps}, {"==", 2, kJumps | kCommutes},
    {"!=", 2, kJumps | kCommutes}, {"&&", 2, kCommutes}, {"||", 2, kCommutes}});
// clang-format on

inline const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  return found == kFunctions.end() ? nullptr : found;
}

inline bool has_trait(std::string_view name, unsigned any_of_these) {
  const Function* function = find_function(name);
  return function != nullptr && (function->traits & any_of_these) != 0;
}

}  // namespace pairmat::expression
