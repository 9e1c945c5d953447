// Formulas as a graph in which equal subexpressions are one node.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pairmat::expression {

// A node's operands have lower ids, so a pass is a loop, however deep the formula.
using Id = int;

enum class Kind : std::uint8_t {
  number,
  imaginary_unit,
  parameter,
  r2,
  coordinate,  // Its name is p, q or d.
  target_attribute,
  source_attribute,
  same_index,
  table,
  operation  // Its name is a C++ operator, "negate", "?:" or a function of the kernel language.
};

// Arithmetic gives the later of its operands' types.
enum class Type : std::uint8_t { truth, real, complex };

inline constexpr int kNoIndex = -1;

struct Node {
  Kind kind = Kind::number;
  std::string name{};
  int index = kNoIndex;
  Type type = Type::real;
  double value = 0;
  std::vector<Id> operands{};
  bool uniform = false;  // It is the same for every pair.

  bool is(std::string_view operation) const { return kind == Kind::operation && name == operation; }
  auto operator<=>(const Node&) const = default;
};

class Graph {
 public:
  Id insert(Node node);
  Id number(double value) { return insert({.value = value}); }
  Id r2() { return insert({.kind = Kind::r2}); }
  // Folds arithmetic on numbers, and products with one.
  Id apply(std::string_view operation, std::vector<Id> operands);

  // A copy, since the graph grows while callers hold it.
  Node operator[](Id id) const { return nodes_[id]; }
  std::optional<double> as_number(Id id) const;

  // The nodes that the roots depend on, themselves included, operands first.
  std::vector<Id> needed_by(const std::vector<Id>& roots) const;
  bool any_of(const std::vector<Id>& roots, const std::function<bool(const Node&)>& test) const;

  // Rebuilds a formula from the leaves up. `rule` gets each node with its new operands in place.
  Id rewrite(Id root, const std::function<Id(Id)>& rule);

 private:
  std::optional<Id> folded(std::string_view operation, const std::vector<Id>& operands);

  std::vector<Node> nodes_;
  std::map<Node, Id> ids_;
};

}  // namespace pairmat::expression
