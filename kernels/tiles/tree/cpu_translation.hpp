// Translations on the CPU. Each term takes only the boxes that have its relative.
#pragma once

#include "tiles/platform.hpp"
#include "tiles/tree/panel_product.hpp"

namespace pairmat {

template <class F>
void translate(const TranslationArguments& a, Index index) {
  using Product = PanelProduct<F, larger(__BIGGEST_ALIGNMENT__, 16)>;
  const Item<F, kCpuItemPanels> item(a, index);
  int boxes[kGroupBoxes];
  unsigned wanted = 0;
  for (int place = 0; place < kGroupBoxes; ++place) {
    boxes[place] = item.box(place);
    wanted |= boxes[place] < 0 ? 0 : 1U << place;
  }
  if (wanted == 0) return;
  alignas(64) F sums[kGroupBoxes][kCpuItemPanels * kPanelRows] = {};
  for (int t = 0; t < item.job.term_count; ++t) {
    if (item.panel(t, 0).depth == 0) continue;
    const F* inputs[kGroupBoxes];
    F* outputs[kGroupBoxes];
    int count = 0;
    for (unsigned left = item.present[t] & wanted; left != 0; left &= left - 1) {
      const int place = __builtin_ctz(left);
      inputs[count] = item.input(item.links[t].inputs[Link::place_of(place)]);
      outputs[count++] = sums[place];
    }
    for (int p = 0; p < kCpuItemPanels && item.panel(t, p).depth > 0; ++p) {
      Product::add(item.panel(t, p), inputs, outputs, count);
      for (int k = 0; k < count; ++k) outputs[k] += kPanelRows;
    }
  }
  const int rows = smaller(item.job.panels - item.first_panel, kCpuItemPanels) * kPanelRows;
  for (int place = 0; place < kGroupBoxes; ++place) {
    for (int row = 0; row < rows; ++row) item.store(boxes[place], row, sums[place][row]);
  }
}

}  // namespace pairmat

#define PAIRMAT_TILES                                                        \
  PAIRMAT_EXPORT void tiles(const void* a, Index begin, Index end) {         \
    flush_subnormals();                                                      \
    for (Index index = begin; index < end; ++index) {                        \
      translate<Float>(*static_cast<const TranslationArguments*>(a), index); \
    }                                                                        \
  }
