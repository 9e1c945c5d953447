#include "kernels/compile/program_text.hpp"

#include <fmt/core.h>

namespace pairmat {
namespace {

// Our headers come first, so that nothing in the kernel can change their meaning.
std::string around(const std::string& kernel_source, const char* header) {
  return fmt::format(
      "#include \"tiles/{}\"\n#include \"tiles/platform.hpp\"\n"
      "namespace user {{\n{}\n\n#line 1 \"pairmat\"\n}}\n",
      header, kernel_source);
}

std::string spec(const ResolvedKernel& kernel, bool single) {
  return fmt::format(R"(struct Spec {{
  template <class Real> using Kernel = user::Kernel<Real>;  // The file must define struct Kernel.
  using Float = {};
  static constexpr int dimension = {};
  static constexpr Derivative at_target{{{}}}, at_source{{{}}};
  static constexpr bool per_axis = {};
}};
)",
                     single ? "float" : "double", kernel.request.dimension,
                     static_cast<int>(kernel.request.at_target),
                     static_cast<int>(kernel.request.at_source), kernel.per_axis);
}

std::string loop(const ResolvedKernel& kernel, bool single, const LoopShape& shape) {
  return spec(kernel, single) + fmt::format(R"(struct Loop : Spec {{
  static constexpr bool transposed = {}, mirrored = {}, symmetric = {}, centred = {};
  static constexpr bool tensor = {}, masked = {}, replaces = {};
  static constexpr FarLoop far{{{}}};
  static constexpr int rows = {}, vectors = {}, unroll = {}, blocks = {};
}};
)",
                                            shape.transposed, shape.mirrored, kernel.symmetric(),
                                            shape.centred, shape.tensor, shape.masked,
                                            shape.replaces, static_cast<int>(shape.far), shape.rows,
                                            shape.vectors, shape.unroll, shape.blocks);
}

std::string alone(const char* header) {
  return fmt::format("#include \"tiles/{}\"\nusing namespace pairmat;\n", header);
}

}  // namespace

std::string numbered_as(const std::string& name, const std::string& text) {
  std::string quoted;
  for (const char c : name) {
    const auto code = static_cast<unsigned char>(c);
    const bool special = code < ' ' || c == '"' || c == '\\' || c == '?';
    quoted += special ? fmt::format("\\{:03o}", code) : std::string(1, c);
  }
  return fmt::format("#line 1 \"{}\"\n{}", quoted, text);
}

std::string declaration_program(const std::string& kernel_source, int dimension) {
  return around(kernel_source, "declaration_record.hpp") +
         fmt::format(
             "constexpr DeclarationRecord recorded =\n"
             "    record_declaration<user::Kernel, {}>();  // The file must define struct Kernel.\n"
             "PAIRMAT_RECORD DeclarationRecord declaration_record = recorded;\n",
             dimension);
}

std::string oracle_program(const ResolvedKernel& kernel) {
  return around(kernel.literal_source, "oracle_entry.hpp") + spec(kernel, false) +
         "PAIRMAT_RECORD OracleFunctions oracle = OracleEntry<Spec>::functions;\n";
}

std::string stages_program(const ResolvedKernel& kernel, bool single) {
  return around(kernel.source, "stages.hpp") + spec(kernel, single) + "PAIRMAT_STAGES\n";
}

std::string tiles_program(const ResolvedKernel& kernel, bool single, const LoopShape& shape) {
  return around(kernel.source, shape.gpu ? "gpu_tiles.hpp" : "cpu_tiles.hpp") +
         loop(kernel, single, shape) + "PAIRMAT_TILES\n";
}

std::string list_program(const ResolvedKernel& kernel, bool single, const LoopShape& shape) {
  return around(kernel.source, shape.gpu ? "tree/gpu_list_tiles.hpp" : "tree/cpu_list_tiles.hpp") +
         loop(kernel, single, shape) + "PAIRMAT_TILES\n" +
         (shape.samples ? "PAIRMAT_STAGE(KernelStages<Loop>, sample, SampleArguments)\n" : "") +
         (shape.mirrored ? "PAIRMAT_STAGE(KernelStages<Loop>, add_echoes, ListArguments)\n" : "") +
         (shape.replaces ? "PAIRMAT_STAGE(KernelStages<Loop>, subtract, ListArguments)\n" : "");
}

std::string record_program(const ResolvedKernel& kernel, const LoopShape& shape) {
  return around(kernel.source, "tree/kernel_stages.hpp") + loop(kernel, false, shape) +
         "PAIRMAT_STAGE(KernelStages<Loop>, record, ListArguments)\n";
}

std::string team_program(const char* header, const char* macro, bool complex) {
  return fmt::format(
      "{}namespace pairmat::solving {{}}\nusing namespace solving;\nusing Value = {};\n{}\n",
      alone(header), complex ? "Complex<double>" : "double", macro);
}

std::string tree_program(int dimension) {
  return fmt::format("{}constexpr int kAxes = {};\nPAIRMAT_TREE_STAGES\n",
                     alone("tree/program.hpp"), dimension);
}

std::string translation_program(bool gpu, bool single) {
  return fmt::format("{}using Float = {};\nPAIRMAT_TILES\n",
                     alone(gpu ? "tree/gpu_translation.hpp" : "tree/cpu_translation.hpp"),
                     single ? "float" : "double");
}

}  // namespace pairmat
