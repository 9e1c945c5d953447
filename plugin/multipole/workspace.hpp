// Where each box keeps its modes and the values at its proxy points, for one kind of pass.
#pragma once

#include "plugin/multipole/far_field.hpp"

namespace pairmat {

struct LevelModes {
  Slot outgoing;  // Of the box's columns.
  Slot incoming;  // Of the far field at its rows.
};

struct Workspace {
  Workspace(const Setting& setting, const Tree& tree, const FarField& field, const PassKind& kind,
            bool single);

  DeviceStore store;
  std::vector<LevelProxies> proxies;
  std::vector<LevelModes> modes;
  PointArrays proxy_rows{};
  PointArrays proxy_columns{};
  void* numbers = nullptr;
  Index vector_stride = 0;
};

}  // namespace pairmat
