// One kind of product with K, from packed vectors to their totals. The near field and all lists are
// the same for both methods on a tree, and each has a far field of its own.
#pragma once

#include "plugin/exact/pacer.hpp"
#include "plugin/tree/block_store.hpp"
#include "plugin/tree/pass_vectors.hpp"

namespace pairmat {

// The points that stand in for boxes, and where a pass keeps its values at them.
struct ProxyLayout {
  std::vector<ProxySets> sets;  // For each level, or with own bases for each box.
  bool own_bases = false;
  bool mirrors_cousins = false;
  PointArrays rows{};
  PointArrays columns{};
  void* numbers = nullptr;  // In the pass's precision.
  Index vector_stride = 0;
  BlockStore* blocks = nullptr;  // For own bases. Null: entries are worked out each time.
};

class Pass {
 public:
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  // `wanted` marks the boxes whose rows are needed, or is null.
  void run(const PassVectors& vectors, const bool* wanted, const Progress& progress) const;
  virtual std::size_t bytes() const { return store_.bytes(); }

 protected:
  struct Run {
    const PassVectors& vectors;
    const bool* wanted;
    Pacer& pacer;
  };

  // With a kernel in single precision, all but the close pairs are summed in it.
  Pass(const Setting& setting, const Tree& tree, const PassKind& kind,
       const KernelInstance* in_single);

  // The layout must outlive the pass. Returns each box's duties.
  const unsigned char* write_lists(const ProxyLayout& proxies);
  ListArguments arguments_for(ListKind list, const Run& run) const {
    return arguments_for(list, run.vectors, run.wanted);
  }
  // A mirrored list is followed by its echoes.
  void run_list(ListKind list, const Run& run) const;

  virtual void run_far_field(const Run& run) const = 0;
  // What the far field gives the pacer, besides lists.
  virtual Index far_items() const = 0;

  const Setting& setting() const { return setting_; }
  const Tree& tree() const { return tree_; }
  const PassKind& kind() const { return kind_; }

 private:
  Index total(int count) const { return firsts_[count + 1] - firsts_[count]; }
  ListArguments arguments_for(ListKind list, const PassVectors& vectors, const bool* wanted) const;
  void count_lists();
  void make_lists();
  bool store_blocks();
  void run_near_field(const Run& run) const;

  const Setting& setting_;
  const Tree& tree_;
  PassKind kind_;
  const KernelInstance* in_single_;
  const Sides& sides_;
  ListLoop masked_;
  ListLoop clear_{};
  std::optional<ListLoop> mirrored_;
  DeviceStore store_;
  const ProxyLayout* proxies_ = nullptr;
  ListingArguments lists_{};
  Index firsts_[kCounts + 1] = {};  // Where the places of each kind of count begin.
  void* echoed_ = nullptr;
  BlockStore* blocks_ = nullptr;
};

// Boxes whose points come within this many widths are summed in double precision.
double close_margin(const Problem& problem, bool single);

}  // namespace pairmat
