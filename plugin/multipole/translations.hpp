// The launches that carry the far field from the proxies as rows to the proxies as columns.
#pragma once

#include "plugin/multipole/workspace.hpp"

namespace pairmat {

struct TranslationLaunch {
  const Job* jobs;
  int job_count;
  Index items;
};

struct Translations {
  Translations(const Setting& setting, const Tree& tree, const FarField& field,
               const Workspace& workspace, const PassKind& kind, bool single);

  DeviceStore store;
  std::vector<TranslationLaunch> launches;
  double multiply_adds = 0;  // Between far boxes, for one vector.
};

}  // namespace pairmat
