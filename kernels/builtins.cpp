#include "kernels/builtins.hpp"

#include "tiles/declaration_record.hpp"
#include "tiles/oracle_entry.hpp"

// Generated: each built-in in a namespace of its own, and PAIRMAT_BUILTINS, which lists them.
#include "builtin_list.inc"

namespace pairmat {
namespace {

template <template <class> class K>
struct PlainSpec {
  template <class Real>
  using Kernel = K<Real>;
  static constexpr int dimension = declared_dimension<K<Number<double>>>;
  static constexpr Derivative at_target = Derivative::none;
  static constexpr Derivative at_source = Derivative::none;
  static constexpr bool per_axis = true;
};

template <template <class> class K>
Builtin builtin(std::string_view name, std::string_view text) {
  return {name, text, [] { return declaration_from(record_declaration<K, kAnyDimension>()); },
          OracleEntry<PlainSpec<K>>::functions};
}

std::vector<DeclaredAttribute> attributes_from(const NameRecord* record) {
  std::vector<DeclaredAttribute> attributes;
  for (; record->name[0] != '\0'; ++record) {
    attributes.push_back({record->name, record->width, record->extent});
  }
  return attributes;
}

}  // namespace

std::span<const Builtin> builtins() {
  static const Builtin all[] = {PAIRMAT_BUILTINS};
  return all;
}

Declaration declaration_from(const DeclarationRecord& record) {
  Declaration declaration;
  for (const NameRecord* item = record.parameters; item->name[0] != '\0'; ++item) {
    declaration.parameters.push_back(
        {item->name, item->takes, item->optional ? std::optional(item->fallback) : std::nullopt});
  }
  declaration.target_attributes = attributes_from(record.target_attributes);
  declaration.source_attributes = attributes_from(record.source_attributes);
  declaration.reads = record.reads;
  declaration.dimension = record.dimension;
  declaration.rows = record.rows;
  declaration.columns = record.columns;
  declaration.complex_entries = record.complex_entries;
  declaration.complex_result = record.complex_result;
  declaration.symmetric = record.symmetric;
  declaration.has_lengthscale = record.has_lengthscale;
  return declaration;
}

}  // namespace pairmat
