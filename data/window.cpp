#include "data/window.hpp"

#include <algorithm>
#include <span>

namespace pairmat::data {
namespace {

struct Loop {
  std::int64_t count;
  std::int64_t from_stride;
  std::int64_t to_stride;
};

template <class From, class To>
void copy_loops(const From* from, To* to, std::span<const Loop> loops) {
  const Loop loop = loops.front();
  for (std::int64_t k = 0; k < loop.count; ++k) {
    if (loops.size() == 1) {
      to[k * loop.to_stride] = static_cast<To>(from[k * loop.from_stride]);
    } else {
      copy_loops(from + k * loop.from_stride, to + k * loop.to_stride, loops.subspan(1));
    }
  }
}

template <class From>
void copy_from(const From* from, const Window& to, std::span<const Loop> loops) {
  if (to.scalar.single) {
    copy_loops(from, reinterpret_cast<float*>(to.data), loops);
  } else {
    copy_loops(from, reinterpret_cast<double*>(to.data), loops);
  }
}

}  // namespace

Window Window::whole(const Array& array) {
  Window window{array.data(), array.scalar(), std::vector<Axis>(array.shape().size())};
  std::int64_t stride = array.scalar().reals();
  for (std::size_t k = window.axes.size(); k-- > 0;) {
    window.axes[k] = {0, array.shape()[k], stride};
    stride *= array.shape()[k];
  }
  return window;
}

Shape Window::shape() const {
  Shape sides;
  for (const Axis& axis : axes) sides.push_back(axis.count);
  return sides;
}

Window Window::part(std::size_t axis, std::int64_t first, std::int64_t end) const {
  Window result = *this;
  const Axis& old = axes[axis];
  Axis& cut = result.axes[axis];
  cut.first = std::max(first, old.first);
  cut.count = std::max<std::int64_t>(0, std::min(end, old.first + old.count) - cut.first);
  if (cut.count > 0) result.data += (cut.first - old.first) * old.stride * scalar.real_bytes();
  return result;
}

Window Window::in(const Array& source) const {
  Window result = whole(source);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    result = result.part(k, axes[k].first, axes[k].first + axes[k].count);
  }
  return result;
}

Window Window::onto(const Array& array) const {
  Window result = whole(array);
  for (std::size_t k = 0; k < axes.size(); ++k) result.axes[k].first = axes[k].first;
  return result;
}

bool Window::is_contiguous() const {
  std::int64_t stride = scalar.reals();
  for (std::size_t k = axes.size(); k-- > 0;) {
    if (axes[k].count != 1 && axes[k].stride != stride) return false;
    stride *= axes[k].count;
  }
  return true;
}

void copy(const Window& from, const Window& to) {
  std::vector<Loop> loops{{from.scalar.reals(), 1, 1}};
  for (std::size_t k = 0; k < to.axes.size(); ++k) {
    loops.push_back({to.axes[k].count, from.axes[k].stride, to.axes[k].stride});
  }
  // The longest loop goes innermost.
  std::ranges::sort(loops, {}, &Loop::count);
  if (from.scalar.single) {
    copy_from(reinterpret_cast<const float*>(from.data), to, loops);
  } else {
    copy_from(reinterpret_cast<const double*>(from.data), to, loops);
  }
}

}  // namespace pairmat::data
