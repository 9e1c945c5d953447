#include "kernels/expression/parser.hpp"

#include <cmath>
#include <utility>

#include "kernels/expression/names.hpp"
#include "kernels/expression/tokens.hpp"

namespace pairmat::expression {
namespace {

constexpr int kDeepestNesting = 200;
constexpr double kLargestIndex = 1e9;

// As in C. Zero: not a binary operator.
int precedence(const Token& token) {
  static const std::map<std::string_view, int> levels = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3},
                                                         {"<", 4},  {"<=", 4}, {">", 4},  {">=", 4},
                                                         {"+", 5},  {"-", 5},  {"*", 6},  {"/", 6}};
  const auto found = levels.find(token.text);
  return found == levels.end() ? 0 : found->second;
}
constexpr int kLastLogical = 2;
constexpr int kLastComparison = 4;

// NOLINTBEGIN(misc-no-recursion): recursive descent, bounded by kDeepestNesting.
class Parser {
 public:
  Parser(Graph& graph, const ExpressionRequest& request, bool coincident)
      : graph_(graph),
        tokens_(coincident ? request.at_zero : request.text,
                coincident ? "at-zero expression" : "kernel expression"),
        names_(graph, tokens_, request, coincident) {}

  Id whole_text() {
    const Id result = as_number(conditional());
    if (tokens_.peek().kind != Token::Kind::end) tokens_.fail_expecting("an operator");
    return result;
  }

 private:
  Id nested(Id (Parser::*rule)()) {
    if (++depth_ > kDeepestNesting) {
      tokens_.fail(tokens_.peek(),
                   fmt::format("nested more than {} deep: use a kernel file", kDeepestNesting));
    }
    const Id result = (this->*rule)();
    --depth_;
    return result;
  }

  Id conditional() {
    const Id test = binary(1);
    if (!tokens_.next_is("?")) return test;
    const Id condition = as_truth(test, tokens_.take());
    const Id if_true = as_number(nested(&Parser::conditional));
    tokens_.expect(":");
    return graph_.apply("?:", {condition, if_true, as_number(nested(&Parser::conditional))});
  }

  Id binary(int lowest) {
    Id left = unary();
    int previous = 0;
    while (precedence(tokens_.peek()) >= lowest) {
      const Token symbol = tokens_.take();
      const int level = precedence(symbol);
      if (level == previous && level > kLastLogical && level <= kLastComparison) {
        tokens_.fail(symbol, "comparisons do not chain: join them with &&");
      }
      left = combine(symbol, left, binary(level + 1));
      previous = level;
    }
    return left;
  }

  Id combine(const Token& symbol, Id left, Id right) {
    if (precedence(symbol) <= kLastLogical) {
      return graph_.apply(symbol.text, {as_truth(left, symbol), as_truth(right, symbol)});
    }
    if (precedence(symbol) > kLastComparison) {
      return graph_.apply(symbol.text, {as_number(left), as_number(right)});
    }
    left = as_real(left, symbol);
    right = as_real(right, symbol);
    if (symbol.text == ">") return graph_.apply("<", {right, left});
    if (symbol.text == ">=") return graph_.apply("<=", {right, left});
    return graph_.apply(symbol.text, {left, right});
  }

  // A power binds tighter than a sign on its left, and groups from the right.
  Id unary() {
    const Token first = tokens_.peek();
    if (tokens_.take_if("+")) return nested(&Parser::unary);
    if (tokens_.take_if("-")) return graph_.apply("negate", {as_number(nested(&Parser::unary))});
    if (tokens_.take_if("!")) return graph_.apply("!", {as_truth(nested(&Parser::unary), first)});
    const Id base = primary();
    if (!tokens_.take_if("^") && !tokens_.take_if("**")) return base;
    return graph_.apply("pow", {as_number(base), as_number(nested(&Parser::unary))});
  }

  Id primary() {
    switch (tokens_.peek().kind) {
      case Token::Kind::number:
        return graph_.number(tokens_.take().value);
      case Token::Kind::imaginary:
        return graph_.apply("*",
                            {graph_.number(tokens_.take().value),
                             graph_.insert({.kind = Kind::imaginary_unit, .type = Type::complex})});
      case Token::Kind::name:
        return named(tokens_.take());
      default:
        if (!tokens_.take_if("(")) tokens_.fail_expecting("a number, a name or '('");
        const Id inner = nested(&Parser::conditional);
        tokens_.expect(")");
        return inner;
    }
  }

  Id named(const Token& name) {
    if (tokens_.take_if("(")) return names_.call(name, arguments());
    if (tokens_.next_is("[")) return names_.indexed(name, index());
    if (!tokens_.take_if(".")) return names_.plain(name);
    if (tokens_.peek().kind != Token::Kind::name) tokens_.fail_expecting("an attribute's name");
    const Token attribute = tokens_.take();
    return names_.attribute(name, attribute, tokens_.next_is("[") ? index() : kNoIndex);
  }

  std::vector<Id> arguments() {
    std::vector<Id> list;
    while (list.empty() || tokens_.take_if(",")) {
      list.push_back(as_number(nested(&Parser::conditional)));
    }
    tokens_.expect(")");
    return list;
  }

  int index() {
    tokens_.expect("[");
    const double value = tokens_.peek().value;
    if (tokens_.peek().kind != Token::Kind::number || value != std::floor(value) ||
        value > kLargestIndex) {
      tokens_.fail_expecting("an index such as 0");
    }
    tokens_.take();
    tokens_.expect("]");
    return static_cast<int>(value);
  }

  Id as_number(Id id) {
    if (graph_[id].type != Type::truth) return id;
    return graph_.apply("?:", {id, graph_.number(1), graph_.number(0)});
  }

  Id as_real(Id id, const Token& user) {
    if (graph_[id].type == Type::complex) {
      tokens_.fail(
          user,
          fmt::format("'{}' cannot test a complex value: use real(), imag() or abs()", user.text));
    }
    return as_number(id);
  }

  Id as_truth(Id id, const Token& user) {
    if (graph_[id].type == Type::truth) return id;
    return graph_.apply("!=", {as_real(id, user), graph_.number(0)});
  }

  Graph& graph_;
  Tokens tokens_;
  Names names_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Id parse_entry(Graph& graph, const ExpressionRequest& request) {
  return Parser(graph, request, false).whole_text();
}

Id parse_at_zero(Graph& graph, const ExpressionRequest& request) {
  return Parser(graph, request, true).whole_text();
}

}  // namespace pairmat::expression
