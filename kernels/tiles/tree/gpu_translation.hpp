// Translations on the tensor cores. A block takes one item: its warps take turns with the steps,
// each 16 columns of one term, and their sums are added in a fixed order.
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
  static constexpr int warps = 4;
  static constexpr int kOctets = kGroupBoxes / 8;
  static_assert(kOctets == warps && kGroupBoxes == kLanes && kPanels == 2);
  using Work = Item<F, kPanels>;
  using Sums = F[kOctets][kPanels][4];
  static constexpr int warp_bytes = kLanes * sizeof(Sums);
  using Arguments = TranslationArguments;

  // An index is a block.
  static void run(const Arguments& a, Index begin, Index /*end*/) {
    const Work item(a, begin + blockIdx.x);
    const int box = item.box(lane_index());
    const unsigned wanted = __ballot_sync(kAllLanes, box >= 0);
    if (wanted == 0) return;
    const int warp = warp_index();
    Sums sums = {};
    int turn = warp;
#pragma unroll 1
    for (int first = 0; first < item.job.term_count; first += kLanes) {
      add_terms(item, first, wanted, turn, sums);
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
  // What a lane knows of its term.
  struct Held {
    Panel panels[kPanels];
    unsigned present;
  };

  template <class Visit>
  static __forceinline__ void for_each_sum(const Visit& visit) {
    PAIRMAT_UNROLL
    for (int e = 0; e < kOctets * kPanels * 4; ++e)
      visit(e / (kPanels * 4), e / 4 % kPanels, e % 4);
  }

  // A lane holds each term. Consecutive terms read much the same boxes, so going through all of
  // them for each 16 columns finds most inputs in the first-level cache.
  static __forceinline__ void add_terms(const Work& item, int first, unsigned wanted, int& turn,
                                        Sums& sums) {
    const int term = smaller(first + lane_index(), item.job.term_count - 1);
    const Held held{{item.panel(term, 0), item.panel(term, 1)},
                    term == first + lane_index() ? item.present[term] & wanted : 0};
#pragma unroll 1
    for (int k = 0;; k += kPanelRows) {
      const bool reaches = held.present != 0 && k < held.panels[0].depth;
      const unsigned all = __ballot_sync(kAllLanes, reaches);
      if (all == 0) return;
      const int before = __popc(all & ((1U << lane_index()) - 1));
      const unsigned mine = __ballot_sync(kAllLanes, reaches && (turn + before) % warps == 0);
      turn += __popc(all);
      if (mine == 0) continue;
      if constexpr (sizeof(F) == 8) {
        add_steps(item, first, held, mine, k, sums);
      } else {
        Sums part = {};  // The tensor cores truncate as they add, so their runs stay short.
        add_steps(item, first, held, mine, k, part);
        for_each_sum([&](int o, int p, int e) { sums[o][p][e] += part[o][p][e]; });
      }
    }
  }

  static __forceinline__ void add_steps(const Work& item, int first, const Held& held,
                                        unsigned steps, int k, Sums& sums) {
    const unsigned with_both = __ballot_sync(kAllLanes, k < held.panels[1].depth);
    const auto inputs_of = [&](int lane) {
      return load_packets<kOctets>(item.links[first + lane].inputs + lane_index() / 4 * kOctets);
    };
    auto next = inputs_of(__ffs(steps) - 1);
#pragma unroll 1
    while (steps != 0) {
      const int lane = __ffs(steps) - 1;
      steps &= steps - 1;
      const auto x = make_vector<kOctets>(
          [&](int o) { return load_packets<4>(item.input(next[o]) + k + lane_index() % 4 * 4); });
      if (steps != 0) next = inputs_of(__ffs(steps) - 1);
      const unsigned present = __shfl_sync(kAllLanes, held.present, lane);
      if ((with_both >> lane & 1) != 0) {
        multiply<2>(held, lane, k, x, present, sums);
      } else {
        multiply<1>(held, lane, k, x, present, sums);
      }
    }
  }

  template <int Panels, class Inputs>
  static __forceinline__ void multiply(const Held& held, int lane, int k, const Inputs& x,
                                       unsigned present, Sums& sums) {
    const auto tiles = make_vector<Panels>([&](int p) {
      const auto numbers = __shfl_sync(
          kAllLanes, reinterpret_cast<unsigned long long>(held.panels[p].numbers), lane);
      return load_packets<8, kLanes, Reuse::none>(reinterpret_cast<const F*>(numbers) +
                                                  k * kPanelRows + lane_index() * Packet<F>::size);
    });
    Fragment<F, 4> left[Panels][2];
    PAIRMAT_UNROLL
    for (int e = 0; e < 2 * Panels; ++e) {
      left[e / 2][e % 2] = fragment_of<F, 4>([&](int i) { return tiles[e / 2][e % 2 * 4 + i]; });
    }
    PAIRMAT_UNROLL
    for (int o = 0; o < kOctets; o += 2) {  // In twos, so that no product waits for the one before.
      if ((present >> 8 * o & 0xffff) == 0) continue;
      PAIRMAT_UNROLL
      for (int e = 0; e < 4; ++e) {
        const int half = e / 2;
        const auto right = fragment_of<F, 2>([&](int i) { return x[o + e % 2][2 * half + i]; });
        PAIRMAT_UNROLL
        for (int p = 0; p < Panels; ++p) multiply_add(left[p][half], right, sums[o + e % 2][p]);
      }
    }
  }
};

}  // namespace pairmat

#define PAIRMAT_TILES PAIRMAT_GPU_TILES(GpuTranslation<Float>, (sizeof(Float) == 8 ? 3 : 4))
