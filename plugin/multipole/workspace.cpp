#include "plugin/multipole/workspace.hpp"

#include <algorithm>
#include <limits>

namespace pairmat {
namespace {

// Gathers the proxies of all levels that act as one side, scaled to their boxes.
class ProxyList {
 public:
  ProxyList(const Setting& setting, int side)
      : dimension_(setting.problem.dimension()),
        fields_(dimension_ + total_width(setting.attributes(side))) {}

  Proxies add(const ProxyPoints& points, const Widths& widths, const Slot& values) {
    const Proxies added{static_cast<int>(fields_[0].size()), static_cast<int>(points.rows), values};
    for (Index k = 0; k < points.columns; ++k) {
      for (Index i = 0; i < points.rows; ++i) {
        fields_[k].push_back(*points.at(i, k) * (k < dimension_ ? widths[k] : 1));
      }
    }
    return added;
  }

  PointArrays put(DeviceStore& store) const {
    ProxyPoints all(std::ssize(fields_[0]), std::ssize(fields_));
    for (Index k = 0; k < all.columns; ++k) std::ranges::copy(fields_[k], all.at(0, k));
    return put_proxies(store, all, dimension_);
  }

 private:
  int dimension_;
  std::vector<std::vector<double>> fields_;
};

}  // namespace

Workspace::Workspace(const Setting& setting, const Tree& tree, const FarField& field,
                     const PassKind& kind, bool single)
    : store(setting.device, setting.queue), modes(field.size()) {
  proxies.sets.resize(field.size());
  Index& vector_stride = proxies.vector_stride;
  const auto padded = [&](Index count) {
    return static_cast<int>(panels_for(count * setting.parts()) * kPanelRows);
  };
  const int rows = kind.row_side();
  const int columns = kind.column_side();
  // The zeros that stand for a missing box come first.
  for (const FarLevel& far : field) {
    if (!far.table) continue;
    for (const int side : {rows, columns}) {
      const Index longest =
          std::max(far.basis(side, kCompress).columns, far.basis(side, kExpand).rows);
      vector_stride = std::max<Index>(vector_stride, padded(longest));
    }
  }
  ProxyList as_rows(setting, rows);
  ProxyList as_columns(setting, columns);
  for (int level = 0; level < tree.levels(); ++level) {
    const FarLevel& far = field[level];
    if (!far.table) continue;
    const auto reserve = [&](Index count) {
      const Range boxes = tree.boxes_of(level);
      const int pitch = padded(count);
      const Slot slot{vector_stride - Index{boxes.begin} * pitch, pitch};
      vector_stride += Index{boxes.size()} * pitch;
      return slot;
    };
    const auto checks = [&](ProxyList& list, int side) {
      return list.add(far.basis(side, kChecks), far.widths,
                      reserve(far.basis(side, kCompress).columns));
    };
    const auto skeleton = [&](ProxyList& list, int side) {
      return list.add(far.basis(side, kSkeleton), far.widths,
                      reserve(far.basis(side, kExpand).rows));
    };
    modes[level] = {reserve(far.basis(columns, kCompress).rows),
                    reserve(far.basis(rows, kCompress).rows)};
    proxies.sets[level] = {checks(as_rows, columns), skeleton(as_rows, rows),
                           checks(as_columns, rows), skeleton(as_columns, columns)};
  }
  if (vector_stride / kPanelRows > std::numeric_limits<unsigned>::max()) {  // As a Link counts.
    throw Fault(Cause::memory, "the multipole method would need {} numbers, over its limit of 2^36",
                vector_stride);
  }
  proxies.rows = as_rows.put(store);
  proxies.columns = as_columns.put(store);
  // Padding is never written, and must be finite where a matrix has zeros for it.
  const std::size_t bytes =
      vector_stride * kind.vectors * (single ? sizeof(float) : sizeof(double));
  proxies.numbers = store.reserve<char>(bytes);
  if (bytes != 0) setting.queue.clear(proxies.numbers, bytes);
}

}  // namespace pairmat
