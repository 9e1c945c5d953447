// What the names in an expression stand for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/expression/expression.hpp"
#include "kernels/expression/graph.hpp"
#include "kernels/expression/tokens.hpp"

namespace pairmat::expression {

// Each lookup gives a node, or fails at the token. In the text for coincident points, distances
// are zero and same_index exists.
class Names {
 public:
  Names(Graph& graph, const Tokens& tokens, const ExpressionRequest& request, bool coincident)
      : graph_(graph), tokens_(tokens), request_(request), coincident_(coincident) {}

  Id plain(const Token& name);
  Id indexed(const Token& name, int index);
  Id attribute(const Token& point, const Token& name, int index);
  Id call(const Token& name, const std::vector<Id>& arguments);

 private:
  const ParameterValue* find_parameter(const Token& name) const;
  void require_index_below(const Token& name, int index, std::size_t count) const;
  void require_real(const Token& name, const ParameterValue& value) const;
  Id function(const Token& name, const std::vector<Id>& arguments);
  [[noreturn]] void fail_unknown(const Token& name) const;

  Graph& graph_;
  const Tokens& tokens_;
  const ExpressionRequest& request_;
  bool coincident_;
};

}  // namespace pairmat::expression
