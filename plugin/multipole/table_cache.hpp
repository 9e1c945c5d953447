// Matrices that cost much to work out, kept in memory, on disk and on the devices that use them.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "plugin/multipole/dense_matrix.hpp"
#include "plugin/tree/list_loops.hpp"
#include "tiles/tree/translation.hpp"

namespace pairmat {

// A matrix in panels on a device.
struct PackedMatrix {
  // What is kept of a panel if square tiles up to this size are negligible. Past the end, nothing.
  Panel panel(Index p, double negligible) const;

  Buffer numbers;
  Index panels = 0;
  Index tiles = 0;  // In each panel.
  Index panel_bytes = 0;
  // For each tile, the largest Frobenius norm at or beyond it, both ways. So what is kept of the
  // transpose is the transpose of what is kept.
  std::vector<double> envelope;
};

class Table {
 public:
  Table(std::string key, std::vector<DenseMatrix> matrices);

  const std::string& key() const { return key_; }
  const std::vector<DenseMatrix>& matrices() const { return matrices_; }
  std::size_t bytes() const { return bytes_; }

  // It is complete once the queue has been waited for.
  const PackedMatrix& packed(const Setting& setting, int index, bool transposed, bool single) const;

 private:
  std::string key_;
  std::vector<DenseMatrix> matrices_;
  std::size_t bytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::optional<PackedMatrix>> packed_;  // Both ways, in both precisions.
};

// `key` says what the table holds, given the kernel and the device.
std::shared_ptr<const Table> cached_table(const Setting& setting, const std::string& key,
                                          const std::function<std::vector<DenseMatrix>()>& build);

}  // namespace pairmat
