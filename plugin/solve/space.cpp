#include "plugin/solve/space.hpp"

#include <algorithm>
#include <cmath>

#include "tiles/solve/vector_stages.hpp"

namespace pairmat::solving {

Space::Space(Device& device, Queue& queue, Index rows, Index columns, bool complex)
    : launch_(device, queue, {"solve/vector_stages.hpp", "PAIRMAT_VECTOR_STAGES"}, complex),
      rows_(rows),
      columns_(columns) {}

Vectors Space::take() {
  if (idle_.empty()) {
    idle_.reserve(blocks_.size() + 1);  // So that giving back cannot fail.
    idle_.push_back(blocks_.emplace_back(launch_.scalars(rows_ * columns_)).as());
  }
  Vectors taken(idle_.back(), GiveBack{&idle_});
  idle_.pop_back();
  return taken;
}

Vectors Space::zeros() {
  Vectors x = take();
  launch_.queue.clear(x.get(), bytes_each());
  return x;
}

Vectors Space::signs() {
  Vectors x = take();
  launch_(FillSigns{x.get()}, rows_ * columns_);
  return x;
}

Vectors Space::copy_of(const Vectors& x) {
  Vectors copy = take();
  launch_.queue.copy(copy.get(), x.get(), bytes_each());
  return copy;
}

pairmat_array Space::view(const Vectors& x) const {
  return {x.get(),
          rows_,
          columns_,
          1,
          rows_,
          is_complex() ? PAIRMAT_COMPLEX128 : PAIRMAT_FLOAT64,
          launch_.device.facts().gpu() ? PAIRMAT_DEVICE : PAIRMAT_HOST};
}

void* Space::column(const Vectors& x, Index c) const {
  return static_cast<char*>(x.get()) + c * rows_ * launch_.scalar_bytes();
}

Complex<double>* Space::room_for_sums(Index count) {
  const std::size_t bytes = count * sizeof(Complex<double>);
  if (sums_.bytes < bytes) sums_ = launch_.device.allocate(2 * bytes);
  return sums_.as<Complex<double>>();
}

void Space::combine(const Vectors& y, const std::vector<Term>& terms) const {
  const int each = std::min(static_cast<int>(terms.size()), kOperandsPerLaunch);
  const Index at_once = kOperandsPerLaunch / each;
  for (Index first = 0; first < columns_; first += at_once) {
    const Index count = std::min(at_once, columns_ - first);
    Combine stage{column(y, first), rows_, each, {}};
    for (Index k = 0; k < count * each; ++k) {
      const Term& term = terms[k % each];
      const Index c = first + k / each;
      stage.terms[k] = {column(*term.vectors, c), {term.factors[c].real(), term.factors[c].imag()}};
    }
    launch_(stage, count * parts_for(rows_, Combine::kRun));
  }
  if (std::ssize(terms) == each) return;
  std::vector<Term> rest{{all(1), &y}};
  rest.insert(rest.end(), terms.begin() + each, terms.end());
  combine(y, rest);
}

std::vector<Factors> Space::dots(const std::vector<Pair>& pairs) {
  // Enough shares to fill a GPU, and few enough to fetch quickly.
  constexpr Index kLeastShareRows = 512;
  constexpr Index kSharesInAll = 2048;
  const Index count = std::ssize(pairs) * columns_;
  const Index shares =
      std::min(parts_for(rows_, kLeastShareRows),
               parts_for(kSharesInAll, std::min<Index>(count, kOperandsPerLaunch)));
  std::vector<std::complex<double>> sums(count * shares);
  Complex<double>* on_device = room_for_sums(count * shares);
  for (Index first = 0; first < count; first += kOperandsPerLaunch) {
    const Index now = std::min<Index>(kOperandsPerLaunch, count - first);
    Dot stage{on_device + first * shares, rows_, shares, {}};
    for (Index k = 0; k < now; ++k) {
      const Pair& pair = pairs[(first + k) / columns_];
      const Index c = (first + k) % columns_;
      stage.pairs[k] = {column(*pair.conjugated, c), column(*pair.plain, c)};
    }
    launch_(stage, now * shares);
  }
  launch_.queue.copy(sums.data(), on_device, sums.size() * sizeof sums[0]);
  std::vector<Factors> totals(pairs.size(), all(0));
  for (Index k = 0; k < count; ++k) {
    for (Index s = 0; s < shares; ++s) totals[k / columns_][k % columns_] += sums[k * shares + s];
  }
  return totals;
}

Norms Space::norms(const Vectors& x) {
  const Factors squares = dots({{&x, &x}})[0];
  Norms result(columns_);
  for (Index c = 0; c < columns_; ++c) result[c] = std::sqrt(squares[c].real());
  return result;
}

Factors Space::row_of(const Vectors& x, Index row) {
  Strided from = strided(view(x));
  from.data = static_cast<char*>(from.data) + row * launch_.scalar_bytes();
  const Strided to{room_for_sums(columns_), 0, 1, ScalarType::complex128};
  launch_(Transfer{to, from, 1, nullptr, false}, columns_);
  Factors values(columns_);
  launch_.queue.copy(values.data(), to.data, values.size() * sizeof values[0]);
  return values;
}

Norms Space::units(const pairmat_array& array) const {
  constexpr int kBias = 1023;
  const Buffer found = launch_.device.allocate(columns_ * sizeof(int));
  launch_.queue.clear(found.as(), found.bytes);
  launch_(Measure{strided(array), rows_, found.as<int>()}, rows_ * columns_);
  Norms result;
  for (const int biased : download<int>(launch_.queue, found)) {
    result.push_back(biased > 2 * kBias
                         ? INFINITY
                         : std::ldexp(1.0, std::clamp(biased - kBias, 1 - kBias, kBias - 1)));
  }
  return result;
}

void Space::transfer(const pairmat_array& to, const pairmat_array& from, const Buffer& scales,
                     bool conjugates) const {
  launch_(Transfer{strided(to), strided(from), rows_, scales.as<double>(), conjugates},
          rows_ * columns_);
}

}  // namespace pairmat::solving
