// The launches that carry the far field from the proxies as rows to the proxies as columns.
#pragma once

#include "plugin/multipole/workspace.hpp"

namespace pairmat {

struct TranslationLaunch {
  Jobs jobs;
  Index items;
};

struct Translations {
  Translations(const Setting& setting, const Tree& tree, const FarField& field,
               const Workspace& workspace, const PassKind& kind, bool single);

  // Finishes them, once the lists have given each box its duties.
  void link(const Tree& tree, const unsigned char* duties);

  DeviceStore store;
  Jobs jobs{};
  Index link_count = 0;
  LinkArrays arrays{};
  std::vector<TranslationLaunch> launches;
  double multiply_adds = 0;  // Between far boxes, for one vector.
};

}  // namespace pairmat
