// Translations on the tensor cores. A block takes one item: its warps share out the terms, or the
// columns if there are few terms, and their sums are added in a fixed order.
#pragma once

#include "tiles/gpu_mma.hpp"
#include "tiles/gpu_warp.hpp"
#include "tiles/platform.hpp"
#include "tiles/tree/translation.hpp"

namespace pairmat {

// Rows and columns are dealt to a fragment's places so that a lane reads consecutive numbers: with
// g and t as in gpu_mma.hpp, it holds rows 2g and 2g + 1, and columns 4t to 4t + 3 of each 16.
template <class F>
struct GpuTranslation {
  static constexpr int kPanels = kGpuItemPanels;
  static constexpr int warps = kGpuItemWarps;
  static constexpr int kOctets = kGroupBoxes / 8;
  static_assert(kOctets == warps && kGroupBoxes == kLanes);
  using Work = Item<F, kPanels>;
  using Sums = F[kOctets][kPanels][4];
  static constexpr int warp_bytes = kLanes * sizeof(Sums);
  using Arguments = TranslationArguments;

  // An index is a block.
  static void run(const Arguments& a, Index begin, Index /*end*/) {
    const Work item(a, begin + blockIdx.x);
    const int box = item.box(lane_index());
    if (__ballot_sync(kAllLanes, box >= 0) == 0) return;
    const int warp = warp_index();
    const bool by_terms = item.job.term_count >= warps;
    Sums sums = {};
#pragma unroll 1
    for (int t = by_terms ? warp : 0; t < item.job.term_count; t += by_terms ? warps : 1) {
      const Term term = item.job.terms[t];
      if constexpr (sizeof(F) == 8) {
        add_term(item, term, box, by_terms ? 0 : warp, by_terms ? 1 : warps, sums);
      } else {
        Sums part = {};  // The tensor cores truncate as they add, so their runs stay short.
        add_term(item, term, box, by_terms ? 0 : warp, by_terms ? 1 : warps, part);
        for_each_sum([&](int o, int p, int k) { sums[o][p][k] += part[o][p][k]; });
      }
    }
    auto* shared = reinterpret_cast<F(*)[kOctets][kPanels][4][kLanes]>(block_memory());
    for_each_sum([&](int o, int p, int k) { shared[warp][o][p][k][lane_index()] = sums[o][p][k]; });
    __syncthreads();
    PAIRMAT_UNROLL
    for (int e = 0; e < kPanels * 4; ++e) {
      F total = 0;
      for (int from = 0; from < warps; ++from)
        total += shared[from][warp][e / 4][e % 4][lane_index()];
      item.store(__shfl_sync(kAllLanes, box, 8 * warp + lane_index() % 4 * 2 + e % 2),
                 e / 4 * kPanelRows + lane_index() / 4 * 2 + e % 4 / 2, total);
    }
  }

 private:
  struct alignas(2 * sizeof(F)) TwoRows {
    F upper;
    F lower;
  };

  template <class Visit>
  static __forceinline__ void for_each_sum(const Visit& visit) {
    PAIRMAT_UNROLL
    for (int e = 0; e < kOctets * kPanels * 4; ++e)
      visit(e / (kPanels * 4), e / 4 % kPanels, e % 4);
  }

  static __forceinline__ void add_term(const Work& item, const Term& term, int box, int first_step,
                                       int steps_apart, Sums& sums) {
    const auto panels = make_vector<kPanels>([&](int p) { return item.panel(term, p); });
    if (panels[0].depth == 0) return;
    const int relative = item.relative(term, box);
    const unsigned present = __ballot_sync(kAllLanes, relative >= 0);
    if (present == 0) return;
    const int g = lane_index() / 4;
    const int t = lane_index() % 4;
    const auto inputs = make_vector<kOctets>([&](int o) {
      const int id = __shfl_sync(kAllLanes, relative, 8 * o + g);
      return item.workspace + (id < 0 ? 0 : term.input.at(id)) + 4 * t;
    });
#pragma unroll 1
    for (int k = first_step * kPanelRows; k < panels[0].depth; k += steps_apart * kPanelRows) {
      // All loads come first, so that they overlap. A panel that has ended repeats the first.
      const auto x = make_vector<kOctets>([&](int o) { return load_packets<4>(inputs[o] + k); });
      const auto rows = make_vector<kPanels * 4>([&](int e) {
        const void* numbers = k < panels[e / 4].depth ? panels[e / 4].numbers : panels[0].numbers;
        return static_cast<const TwoRows*>(numbers)[(k + 4 * t + e % 4) * (kPanelRows / 2) + g];
      });
      PAIRMAT_UNROLL
      for (int half = 0; half < 4; half += 2) {
        const auto right = make_vector<kOctets>(
            [&](int o) { return fragment_of<F, 2>([&](int e) { return x[o][half + e]; }); });
        PAIRMAT_UNROLL
        for (int p = 0; p < kPanels; ++p) {
          if (k >= panels[p].depth) continue;
          const auto left = fragment_of<F, 4>([&](int e) {
            const TwoRows& two = rows[4 * p + half + e / 2];
            return e % 2 == 0 ? two.upper : two.lower;
          });
          PAIRMAT_UNROLL
          for (int o = 0; o < kOctets; ++o) {
            if ((present >> 8 * o & 0xff) != 0) multiply_add(left, right[o], sums[o][p]);
          }
        }
      }
    }
  }
};

}  // namespace pairmat

#define PAIRMAT_TILES PAIRMAT_GPU_TILES(GpuTranslation<Float>, (sizeof(Float) == 8 ? 3 : 4))
