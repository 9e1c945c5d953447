// What the GPU and CPU loops over lists share: loading a task's rows and columns, and its output.
#pragma once

#include "tiles/interaction.hpp"
#include "tiles/tree/list_arguments.hpp"

namespace pairmat {

// `Loop` adds masked and replaces to an Interaction's. A masked loop takes coordinates as they are,
// and so does a kernel that reads the points. Others take them from the box's centre, so that
// single precision resolves a small box anywhere.
template <class Loop, class Maths>
class ListTask {
 public:
  using I = Interaction<Loop, Maths>;
  using F = typename I::F;
  using Real = typename I::Real;
  using Row = typename Differences<I>::Row;
  using Column = typename Differences<I>::Column;
  static constexpr int D = I::D;
  using Shift = Vector<double, D>;
  static constexpr bool kAsTheyAre = Loop::masked || I::M::reads == Reads::points;

  // The columns that a row leaves out.
  struct Mask {
    int row;
    int first;
    unsigned count;
  };

  const ListArguments& a;
  const Task task;

  ListTask(const ListArguments& arguments, Index index) : a(arguments), task(a.tasks[index]) {
    for (int k = 0; k < D; ++k) centre_[k] = kAsTheyAre ? 0 : a.boxes[task.box].centre[k];
  }

  bool wanted() const { return a.wanted == nullptr || a.wanted[task.box]; }
  const Span* spans() const { return a.spans + task.first_span; }

  bool serves_wanted() const {
    bool any = wanted();
    for (int s = 0, done = 0; Loop::mirrored && !any && done < task.columns;
         done = spans()[s++].end) {
      any = a.wanted[spans()[s].box];
    }
    return any;
  }

  Row row(int r) const {
    const auto shift = make_vector<D>([&](int k) { return a.proxy_rows ? 0 : -centre_[k]; });
    return record<Row>(a.sides.rows, point_of(r), shift);
  }

  Mask mask(int r) const {
    if constexpr (!Loop::masked) return {};
    const int i = point_of(r);
    const int first = a.sides.rows.first[i];
    return {i, first, static_cast<unsigned>(a.sides.rows.last[i] - first)};
  }

  static bool coincides(const Mask& mask, int column) {
    return static_cast<unsigned>(column - mask.first) < mask.count;
  }

  bool leaves_out(const Mask& mask, int column) const {
    return coincides(mask, column) ||
           (Loop::replaces && find_entry(a.sides.correction, mask.row, column) >= 0);
  }

  Shift shift(const Span& span) const {
    return make_vector<D>([&](int k) {
      return Loop::masked || !span.proxies ? -centre_[k] : a.boxes[span.box].centre[k] - centre_[k];
    });
  }

  // `place` counts from the start of the list.
  Column column(const Span& span, Index place, const Shift& shift) const {
    return record<Column>(a.sides.columns, span.point + place, shift);
  }

  template <class Stored>
  typename I::Input input(const Span& span, Index place) const {
    const Stored* x = static_cast<const Stored*>(a.x.data) + span.values + place * a.x.point;
    return make_vector<I::input_fields>(
        [&](int f) { return Real(static_cast<F>(x[offset_of<I::inputs>(a.x, f)])); });
  }

  // Of a row, for a mirrored loop.
  typename I::Input own_input(int r) const { return input<double>(Span{}, point_of(r)); }

  F& echoed(int field, Index place) const {
    return static_cast<F*>(a.echoed)[field * a.echoed_stride + place];
  }

  template <class Sum>
  void store(int r, int field, Sum sum) const {
    const Index at = task.output + r * a.y.point + offset_of<I::outputs>(a.y, field);
    if (a.y.in_double) {
      double& total = static_cast<double*>(a.y.data)[at];
      total = a.adds ? total + sum : sum;
    } else {
      static_cast<F*>(a.y.data)[at] = static_cast<F>(sum);
    }
  }

 private:
  int point_of(int r) const { return task.first_row + r * a.row_step; }

  template <int Components>
  static Index offset_of(const ListValues& values, int field) {
    return field % Components * values.component + field / Components % I::parts * values.part +
           field / (Components * I::parts) * values.vector;
  }

  template <class Record>
  static Record record(const PointArrays& points, Index i, const Shift& shift) {
    const auto field = [&](const void* fields, int k) {
      return static_cast<const double*>(fields)[k * points.stride + i];
    };
    return {make_vector<Record::size>([&](int k) {
      return Real(static_cast<F>(k < D ? field(points.coordinates, k) + shift[k < D ? k : 0]
                                 : k < Record::source
                                     ? field(points.target_fields, k - D)
                                     : field(points.source_fields, k - Record::source)));
    })};
  }

  Shift centre_;
};

}  // namespace pairmat
