#include "kernels/expression/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace pairmat::expression {
namespace {

constexpr double kLargestWholeExponent = 1000;

template <class Declared>
std::ptrdiff_t position(const std::vector<Declared>& list, const std::string& name) {
  return std::ranges::find(list, name, &Declared::name) - list.begin();
}

std::string type_name(Type type, std::string_view scalar) {
  if (type == Type::truth) return "bool";
  return type == Type::complex ? fmt::format("Complex<{}>", scalar) : std::string(scalar);
}

// Rounds the constructor's value of a node.
std::string rounded(Id id, Type type) {
  if (type == Type::truth) return fmt::format("v{}", id);
  if (type == Type::real) return fmt::format("v{}.raw", id);
  return fmt::format("{{v{0}.re.raw, v{0}.im.raw}}", id);
}

struct ParameterWords {
  std::string_view takes;
  std::string_view type;
};

ParameterWords words_for(Takes takes) {
  if (takes == Takes::complex) return {"complex", "Complex<double>"};
  if (takes == Takes::list) return {"list", "List"};
  if (takes == Takes::table) return {"table", "Table<Real>"};
  return {"real", "double"};
}

std::string_view word_for(Reads reads) {
  if (reads == Reads::points) return "points";
  return reads == Reads::difference ? "difference" : "distance";
}

std::string attributes_text(std::string_view side, std::string_view type,
                            const std::vector<DeclaredAttribute>& attributes) {
  if (attributes.empty()) return "";
  std::string list;
  std::string members;
  for (const auto& [name, width, extent] : attributes) {
    list += fmt::format("{{\"{}\", {}}}, ", name, width);
    members +=
        fmt::format("    {} a{};\n", width == 1 ? "Real" : fmt::format("Vector<Real, {}>", width),
                    position(attributes, name));
  }
  return fmt::format(
      "  static constexpr Attribute {}_attributes[] = {{{}}};\n  struct {} {{\n{}  }};\n", side,
      list, type, members);
}

// Node n is the local variable vn, and the member cn if it is uniform and the methods need it.
class Writer {
 public:
  Writer(const Graph& graph, const Declaration& declaration)
      : graph_(graph), declaration_(declaration) {}

  std::string file(const KernelFormulas& formulas) {
    std::string methods = method("operator()", formulas.entry, "");
    if (formulas.at_zero) {
      methods += method("at_zero", *formulas.at_zero, ", [[maybe_unused]] bool same_index");
    }
    if (formulas.limit) methods += method("limit", *formulas.limit, "");
    for (const Id id : kept_) keep(id, fmt::format("c{}", id), "Real");
    if (graph_.as_number(formulas.factor) != 1) keep(formulas.factor, "factor", "double");
    if (graph_.as_number(formulas.r2_factor) != 1) keep(formulas.r2_factor, "r2_factor", "double");
    const std::string declared = declarations();
    const std::string constructed = constructor();
    return fmt::format(
        "#include \"pairmat/kernel.hpp\"\n\ntemplate <class Real>\nstruct Kernel "
        "{{\n{}{}\n{}{}}};\n",
        declared, members_, constructed, methods);
  }

 private:
  std::string declarations() const {
    std::string text = fmt::format(
        "  static constexpr Reads reads = Reads::{};\n  static constexpr bool symmetric = {};\n",
        word_for(declaration_.reads), declaration_.symmetric);
    std::string list;
    for (const DeclaredParameter& parameter : declaration_.parameters) {
      list +=
          fmt::format("{{\"{}\", Takes::{}}}, ", parameter.name, words_for(parameter.takes).takes);
    }
    if (!list.empty())
      text += fmt::format("  static constexpr Parameter parameters[] = {{{}}};\n", list);
    return text + attributes_text("target", "Target", declaration_.target_attributes) +
           attributes_text("source", "Source", declaration_.source_attributes);
  }

  void keep(Id id, const std::string& member, std::string_view scalar) {
    members_ += fmt::format("  {} {};\n", type_name(graph_[id].type, scalar), member);
    assignments_ += fmt::format("    {} = {};\n", member, rounded(id, graph_[id].type));
    constructed_.push_back(id);
  }

  std::string constructor() {
    std::vector<std::string> arguments;
    for (const DeclaredParameter& parameter : declaration_.parameters) {
      const std::size_t k = arguments.size();
      arguments.push_back(
          fmt::format("[[maybe_unused]] {} given{}", words_for(parameter.takes).type, k));
      if (parameter.takes != Takes::table) continue;
      members_ += fmt::format("  Table<Real> table{};\n", k);
      assignments_ += fmt::format("    table{0} = given{0};\n", k);
    }
    if (arguments.empty() && assignments_.empty()) return "";
    std::string body = constructed_.empty() ? "" : "    using T = Number<double>;\n";
    for (const Id id : graph_.needed_by(constructed_)) body += statement(id);
    return fmt::format("  Kernel({}) {{\n{}{}  }}\n", fmt::join(arguments, ", "), body,
                       assignments_);
  }

  std::string method(std::string_view name, Id formula, std::string_view last_argument) {
    std::string arguments = "[[maybe_unused]] const Pair<T, D>& pair";
    if (!declaration_.target_attributes.empty())
      arguments += ", [[maybe_unused]] const Target& target";
    if (!declaration_.source_attributes.empty())
      arguments += ", [[maybe_unused]] const Source& source";
    std::string body;
    for (const Id id : graph_.needed_by({formula})) {
      if (!graph_[id].uniform) body += statement(id);
    }
    return fmt::format(
        "\n  template <class T, int D>\n  {} {}({}{}) const {{\n{}    return {};\n  }}\n",
        type_name(graph_[formula].type, "T"), name, arguments, last_argument, body,
        per_pair(formula));
  }

  // How a method refers to a node.
  std::string per_pair(Id id) {
    if (!graph_[id].uniform) return fmt::format("v{}", id);
    if (const auto value = graph_.as_number(id)) return fmt::format("Real({:.16e})", *value);
    kept_.insert(id);
    return fmt::format("c{}", id);
  }

  std::string statement(Id id) {
    const Node node = graph_[id];
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const Id operand : node.operands) {
      operands.push_back(node.uniform ? fmt::format("v{}", operand) : per_pair(operand));
    }
    return fmt::format(
        "    [[maybe_unused]] const auto v{} = {};\n", id,
        node.kind == Kind::operation ? operation(node, operands) : value(node, operands));
  }

  std::string operation(const Node& node, const std::vector<std::string>& x) const {
    if (node.is("negate")) return "-" + x[0];
    if (node.is("!")) return "!" + x[0];
    if (node.is("?:")) {
      return fmt::format("{0} ? {3}({1}) : {3}({2})", x[0], x[1], x[2], type_name(node.type, "T"));
    }
    if (node.is("pow")) {
      const double exponent = graph_.as_number(node.operands[1]).value_or(0.5);
      if (exponent == std::floor(exponent) && std::fabs(exponent) <= kLargestWholeExponent) {
        return fmt::format("pow({}, {})", x[0], static_cast<int>(exponent));
      }
    }
    const bool is_function = node.name[0] >= 'a' && node.name[0] <= 'z';
    return is_function ? fmt::format("{}({})", node.name, fmt::join(x, ", "))
                       : fmt::format("{} {} {}", x[0], node.name, x[1]);
  }

  std::string value(const Node& node, const std::vector<std::string>& operands) const {
    const std::string index = node.index == kNoIndex ? "" : fmt::format("[{}]", node.index);
    const auto parameter = position(declaration_.parameters, node.name);
    switch (node.kind) {
      case Kind::number:
        return fmt::format("T({:.16e})", node.value);
      case Kind::imaginary_unit:
        return "Complex<T>(0, 1)";
      case Kind::parameter:
        return fmt::format("{}(given{}{})", type_name(node.type, "T"), parameter, index);
      case Kind::table:
        return fmt::format("table{}({})", parameter, operands[0]);
      case Kind::coordinate:
        return fmt::format("pair.{}{}", node.name, index);
      case Kind::target_attribute:
        return fmt::format("target.a{}{}", position(declaration_.target_attributes, node.name),
                           index);
      case Kind::source_attribute:
        return fmt::format("source.a{}{}", position(declaration_.source_attributes, node.name),
                           index);
      case Kind::same_index:
        return "same_index";
      default:
        return "pair.r2";
    }
  }

  const Graph& graph_;
  const Declaration& declaration_;
  std::set<Id> kept_;
  std::vector<Id> constructed_;
  std::string members_;
  std::string assignments_;
};

}  // namespace

std::string write_kernel(const Graph& graph, const KernelFormulas& formulas,
                         const Declaration& declaration) {
  return Writer(graph, declaration).file(formulas);
}

}  // namespace pairmat::expression
