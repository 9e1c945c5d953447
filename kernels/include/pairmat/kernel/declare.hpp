// The words with which a kernel declares itself. A file defines
//
//   template <class Real>
//   struct Kernel {
//     template <class T, int D>
//     T operator()(const Pair<T, D>& pair) const;   or Complex<T>, or a block
//   };
//
// and any of these members:
//
//   static constexpr Reads reads;                   what of the pair it reads
//   static constexpr int dimension;                 the only dimension that it accepts
//   static constexpr bool symmetric;                f(q, p) is the transpose of f(p, q)
//   static constexpr bool has_lengthscale;          adds the parameter, one or one per axis
//   static constexpr Parameter parameters[];        given to the constructor, in this order
//   static constexpr Attribute target_attributes[]; the members of struct Target, in this order
//   static constexpr Attribute source_attributes[]; the members of struct Source
//   double factor;                                  or Complex<double>; multiplies every entry
//   double r2_factor;                               multiplies r2 before the kernel sees it
//   bool common_case;                               the loops are compiled once for each value
//   at_zero(pair, ..., bool same_index)             the entry for coincident points, as it stands
//   limit(pair, ...)                                replaces operator() where that is not finite at
//                                                   r = 0; it matches f's derivatives there too
//
// With attributes, the pair is followed by `const Target&`, `const Source&`, or both.
#pragma once

#include "pairmat/kernel/traits.hpp"

namespace pairmat {

enum class Reads : unsigned char {
  points,      // Anything.
  difference,  // d and r2.
  distance     // r2 alone.
};

// The constructor gets a double for the first three, then a Complex<double>, a List, a Table<Real>.
enum class Takes : unsigned char { real, positive, non_negative, complex, list, table };

struct Parameter {
  const char* name;
  Takes takes;
  bool optional = false;
  double fallback = 0;

  constexpr Parameter(const char* called, Takes kind = Takes::real) : name(called), takes(kind) {}
  constexpr Parameter(const char* called, Takes kind, double unless_given)
      : name(called), takes(kind), optional(true), fallback(unless_given) {}
};

struct Attribute {
  const char* name;
  int width = 1;  // In Reals.
  bool extent =
      false;  // It says how far the point reaches, as a radius or the corners of a panel do.
};

// The numbers of an array parameter. They outlive the kernel, which may keep the list.
struct List {
  const double* values;
  int count;

  double operator[](int k) const { return values[k]; }
  int size() const { return count; }
};

}  // namespace pairmat
