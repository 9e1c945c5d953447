// A kernel's declarations as plain data, which the host reads out of compiled code.
#pragma once

#include "tiles/introspection.hpp"

namespace pairmat {

struct NameRecord {
  char name[kLongestName + 1] = {};  // Empty: the end of the list.
  int width = 0;
  Takes takes = Takes::real;
  bool optional = false;
  bool extent = false;
  double fallback = 0;

  constexpr void set_name(const char* given) {
    for (int k = 0; k < kLongestName && given[k] != 0; ++k) name[k] = given[k];
  }
};

struct DeclarationRecord {
  char mark[kMarkLength] = "pairmat.kernel\1";
  NameRecord parameters[kMostParameters + 1];
  NameRecord target_attributes[kMostAttributeReals + 1];
  NameRecord source_attributes[kMostAttributeReals + 1];
  int dimension = 0;
  int rows = 0;
  int columns = 0;
  Reads reads = Reads::points;
  bool complex_entries = false;
  bool complex_result = false;
  bool symmetric = false;
  bool has_lengthscale = false;
};

template <int N>
constexpr void record_names(NameRecord* records, const Parameter (&parameters)[N]) {
  static_assert(N <= kMostParameters, "a kernel may have 64 parameters");
  for (int k = 0; k < N; ++k) {
    records[k].set_name(parameters[k].name);
    records[k].takes = parameters[k].takes;
    records[k].optional = parameters[k].optional;
    records[k].fallback = parameters[k].fallback;
  }
}

template <int N>
constexpr void record_names(NameRecord* records, const Attribute (&attributes)[N]) {
  for (int k = 0; k < N; ++k) {
    records[k].set_name(attributes[k].name);
    records[k].width = attributes[k].width;
    records[k].extent = attributes[k].extent;
  }
}

// A kernel with a dimension of its own is described for that, so that the host can name a mismatch.
template <template <class> class Kernel, int Dimension>
constexpr DeclarationRecord record_declaration() {
  using Real = Number<double>;
  using K = Kernel<Real>;
  constexpr int D = declared_dimension<K> != kAnyDimension ? declared_dimension<K> : Dimension;
  using Entry = BlockFrom<K, Real, D, ValueOf<K>>;
  static_assert(Entry::rows * Entry::columns <= kMostBlockEntries, "a block may have 256 entries");
  static_assert(target_reals<K> <= kMostAttributeReals && source_reals<K> <= kMostAttributeReals,
                "the attributes of a point may hold 48 numbers");
  DeclarationRecord record;
  if constexpr (HasParameters<K>) record_names(record.parameters, K::parameters);
  if constexpr (HasTarget<K>) record_names(record.target_attributes, K::target_attributes);
  if constexpr (HasSource<K>) record_names(record.source_attributes, K::source_attributes);
  record.dimension = declared_dimension<K>;
  record.rows = Entry::rows;
  record.columns = Entry::columns;
  record.reads = declared_reads<K>;
  record.symmetric = declared_symmetric<K>;
  record.has_lengthscale = declared_lengthscale<K>;
  record.complex_entries = record.complex_result = is_complex<typename Entry::Scalar>;
  if constexpr (HasFactor<K>) record.complex_result |= is_complex<decltype(K::factor)>;
  if constexpr (HasAtZero<K>) {
    record.complex_result |= is_complex<typename BlockFrom<K, Real, D, AtZeroOf<K>>::Scalar>;
  }
  if constexpr (HasLimit<K>) {
    record.complex_result |= is_complex<typename BlockFrom<K, Real, D, LimitOf<K>>::Scalar>;
  }
  return record;
}

}  // namespace pairmat
