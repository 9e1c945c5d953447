#include "kernels/expression/graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pairmat::expression {
namespace {

Type result_type(std::string_view operation, Type widest_operand) {
  for (const std::string_view test : {"<", "<=", "==", "!=", "&&", "||", "!"}) {
    if (operation == test) return Type::truth;
  }
  if (operation == "real" || operation == "imag") return Type::real;
  return operation == "cis" ? Type::complex : widest_operand;
}

std::optional<double> arithmetic(std::string_view operation, double x, double y) {
  if (operation == "negate") return -x;
  if (operation == "+") return x + y;
  if (operation == "-") return x - y;
  if (operation == "*") return x * y;
  if (operation == "/" && y != 0) return x / y;
  return std::nullopt;
}

}  // namespace

Id Graph::insert(Node node) {
  node.uniform = node.kind == Kind::number || node.kind == Kind::imaginary_unit ||
                 node.kind == Kind::parameter ||
                 (node.kind == Kind::operation &&
                  std::ranges::all_of(node.operands, [&](Id id) { return nodes_[id].uniform; }));
  const auto [place, is_new] = ids_.emplace(node, static_cast<Id>(nodes_.size()));
  if (is_new) nodes_.push_back(std::move(node));
  return place->second;
}

std::optional<Id> Graph::folded(std::string_view operation, const std::vector<Id>& operands) {
  const auto x = as_number(operands.front());
  const auto y = as_number(operands.back());
  if (operation == "*" && x == 1) return operands.back();
  if ((operation == "*" || operation == "/") && y == 1) return operands.front();
  const auto result = x && y ? arithmetic(operation, *x, *y) : std::nullopt;
  // The graph cannot tell -0 from 0, and C++ has no literal for infinity.
  if (result && std::isnormal(*result)) return number(*result);
  return std::nullopt;
}

Id Graph::apply(std::string_view operation, std::vector<Id> operands) {
  if (const auto simpler = folded(operation, operands)) return *simpler;
  if (operation == "-") {
    // In single precision d keeps digits that p and q have lost.
    Node left = nodes_[operands[0]];
    const Node right = nodes_[operands[1]];
    if (left.kind == Kind::coordinate && right.kind == Kind::coordinate &&
        left.index == right.index &&
        (left.name + right.name == "pq" || left.name + right.name == "qp")) {
      left.name = 'd';
      const Id d = insert(left);
      return right.name == "q" ? d : apply("-", {number(0), d});
    }
  }
  Type widest = Type::truth;
  for (const Id id : operands) widest = std::max(widest, nodes_[id].type);
  return insert({.kind = Kind::operation,
                 .name = std::string(operation),
                 .type = result_type(operation, widest),
                 .operands = std::move(operands)});
}

std::optional<double> Graph::as_number(Id id) const {
  return nodes_[id].kind == Kind::number ? std::optional(nodes_[id].value) : std::nullopt;
}

std::vector<Id> Graph::needed_by(const std::vector<Id>& roots) const {
  std::vector<bool> is_needed(nodes_.size());
  for (const Id root : roots) is_needed[root] = true;
  std::vector<Id> needed;
  for (Id id = static_cast<Id>(nodes_.size()) - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    needed.push_back(id);
    for (const Id operand : nodes_[id].operands) is_needed[operand] = true;
  }
  std::ranges::reverse(needed);
  return needed;
}

bool Graph::any_of(const std::vector<Id>& roots,
                   const std::function<bool(const Node&)>& test) const {
  return std::ranges::any_of(needed_by(roots), [&](Id id) { return test(nodes_[id]); });
}

Id Graph::rewrite(Id root, const std::function<Id(Id)>& rule) {
  std::vector<Id> replacement(root + 1);
  for (const Id id : needed_by({root})) {
    Node node = nodes_[id];
    for (Id& operand : node.operands) operand = replacement[operand];
    replacement[id] =
        rule(node.kind == Kind::operation ? apply(node.name, node.operands) : insert(node));
  }
  return replacement[root];
}

}  // namespace pairmat::expression
