#include "data/array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <stdexcept>
#include <utility>

#include "data/text.hpp"

namespace pairmat::data {
namespace {

// Page faults are most of the cost of reading a large cached file, and huge pages save them.
std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (bytes < huge_page) {
    return {static_cast<std::byte*>(::operator new(bytes)),
            [](std::byte* memory) { ::operator delete(memory); }};
  }
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages), [bytes](std::byte* memory) { munmap(memory, bytes); }};
}

template <class Real>
std::size_t first_non_finite(std::span<Real> values) {
  const auto is_finite = [](Real value) { return std::isfinite(value); };
  return std::find_if_not(values.begin(), values.end(), is_finite) - values.begin();
}

}  // namespace

std::string to_string(const Shape& shape) {
  return shape.empty() ? "()" : '(' + listed(shape) + (shape.size() == 1 ? ",)" : ")");
}

std::int64_t count_of(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t side : shape) {
    if (__builtin_mul_overflow(count, side, &count)) {
      count = std::numeric_limits<std::int64_t>::max();
    }
  }
  return count;
}

Array::Array(Shape shape, Scalar scalar)
    : shape_(std::move(shape)),
      scalar_(scalar),
      memory_(allocate(count_of({size(), scalar.reals(), scalar.real_bytes()}))) {}

std::int64_t Array::width() const {
  return shape_.empty() ? 1 : count_of({shape_.begin() + 1, shape_.end()});
}

std::string_view Array::bytes() const {
  if (!present()) return {};
  return {reinterpret_cast<const char*>(data()),
          static_cast<std::size_t>(size() * scalar_.reals() * scalar_.real_bytes())};
}

Array Array::reshaped(Shape shape) const {
  if (count_of(shape) != size()) throw std::logic_error("the new shape has another size");
  Array array = *this;
  array.shape_ = std::move(shape);
  return array;
}

std::optional<std::int64_t> Array::first_non_finite_row() const {
  const auto index = static_cast<std::int64_t>(scalar_.single ? first_non_finite(reals<float>())
                                                              : first_non_finite(reals<double>()));
  if (index == size() * scalar_.reals()) return std::nullopt;
  return index / (width() * scalar_.reals());
}

}  // namespace pairmat::data
