#include "plugin/multipole/multipole_pass.hpp"

namespace pairmat {

MultipolePass::MultipolePass(const Setting& setting, const Tree& tree, const FarField& field,
                             const PassKind& kind, const KernelInstance* in_single)
    : Pass(setting, tree, kind, in_single),
      program_(load_program(
          setting.device,
          {translation_program(setting.gpu(), in_single != nullptr), setting.problem.line_info})),
      translate_(program_->program->tiles(program_->compiled)),
      workspace_(setting, tree, field, kind, in_single != nullptr),
      translations_(setting, tree, field, workspace_, kind, in_single != nullptr) {
  translate_.indices_per_block = 1;
  translations_.link(tree, write_lists(workspace_.proxies));
  setting.queue.wait();
}

void MultipolePass::run_far_field(const Run& run) const {
  run_list(kOwnPoints, run);
  const ProxyLayout& proxies = workspace_.proxies;
  for (const TranslationLaunch& launch : translations_.launches) {
    const TranslationArguments arguments{launch.jobs,     translations_.arrays,  run.wanted,
                                         proxies.numbers, proxies.vector_stride, launch.items};
    run.pacer.run(translate_, arguments, launch.items * kind().vectors);
  }
  run_list(kProxies, run);
}

Index MultipolePass::far_items() const {
  Index items = 0;
  for (const TranslationLaunch& launch : translations_.launches) items += launch.items;
  return items * kind().vectors;
}

std::size_t MultipolePass::bytes() const {
  return Pass::bytes() + workspace_.store.bytes() + translations_.store.bytes();
}

}  // namespace pairmat
