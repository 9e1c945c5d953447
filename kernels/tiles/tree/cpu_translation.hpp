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
  for (int place = 0; place < kGroupBoxes; ++place) boxes[place] = item.box(place);
  alignas(64) F sums[kGroupBoxes][kCpuItemPanels * kPanelRows] = {};
  for (int t = 0; t < item.job.term_count; ++t) {
    const Term& term = item.job.terms[t];
    if (item.panel(term, 0).depth == 0) continue;
    const F* inputs[kGroupBoxes];
    F* outputs[kGroupBoxes];
    int count = 0;
    for (int place = 0; place < kGroupBoxes; ++place) {
      const int relative = item.relative(term, boxes[place]);
      inputs[count] = item.workspace + (relative < 0 ? 0 : term.input.at(relative));
      outputs[count] = sums[place];
      count += relative < 0 ? 0 : 1;
    }
    for (int p = 0; p < kCpuItemPanels && item.panel(term, p).depth > 0; ++p) {
      Product::add(item.panel(term, p), inputs, outputs, count);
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
