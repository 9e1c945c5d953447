// Where each box keeps its modes and the values at its proxy points, for one kind of pass.
#pragma once

#include "plugin/multipole/far_field.hpp"
#include "plugin/tree/pass.hpp"

namespace pairmat {

struct LevelModes {
  Slot outgoing;  // Of the box's columns.
  Slot incoming;  // Of the far field at its rows.
};

struct Workspace {
  Workspace(const Setting& setting, const Tree& tree, const FarField& field, const PassKind& kind,
            bool single);

  DeviceStore store;
  ProxyLayout proxies;
  std::vector<LevelModes> modes;
};

}  // namespace pairmat
