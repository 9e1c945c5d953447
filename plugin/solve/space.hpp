// Blocks of right-hand sides on a device, and the operations that Krylov methods are written in.
#pragma once

#include <complex>
#include <vector>

#include "plugin/arrays.hpp"
#include "plugin/devices/launcher.hpp"

namespace pairmat::solving {

// One for each column.
using Factors = std::vector<std::complex<double>>;
using Norms = std::vector<double>;

// A block in double precision, column by column. Its memory goes back to its space.
struct GiveBack {
  std::vector<void*>* idle;
  void operator()(void* memory) const { idle->push_back(memory); }
};
using Vectors = std::unique_ptr<void, GiveBack>;

class Space {
 public:
  // A vector whose factor is zero is not read.
  struct Term {
    Factors factors;
    const Vectors* vectors;
  };
  struct Pair {
    const Vectors* conjugated;
    const Vectors* plain;
  };

  Space(Device& device, Queue& queue, Index rows, Index columns, bool complex);
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  bool is_complex() const { return launch_.is_complex; }
  std::size_t bytes_each() const { return rows_ * columns_ * launch_.scalar_bytes(); }
  // The most that has been in use at once.
  std::size_t bytes() const { return blocks_.size() * bytes_each(); }
  Factors all(double value) const { return Factors(columns_, value); }

  // With any contents.
  Vectors take();
  Vectors zeros();
  Vectors signs();  // Seemingly random, and the same each time.
  Vectors copy_of(const Vectors& x);
  pairmat_array view(const Vectors& x) const;

  // y <- the sum of the terms, of which y itself may be the first.
  void combine(const Vectors& y, const std::vector<Term>& terms) const;
  // These three wait for the device.
  std::vector<Factors> dots(const std::vector<Pair>& pairs);
  Norms norms(const Vectors& x);
  Factors row_of(const Vectors& x, Index row);

  // For each column, a power of two near its largest entry, or infinity if an entry is not finite.
  Norms units(const pairmat_array& array) const;
  // `scales` is on the device, with a double for each column, or empty.
  void transfer(const pairmat_array& to, const pairmat_array& from, const Buffer& scales,
                bool conjugates = false) const;

 private:
  void* column(const Vectors& x, Index c) const;
  Complex<double>* room_for_sums(Index count);

  Launcher launch_;
  Index rows_;
  Index columns_;
  std::vector<Buffer> blocks_;
  std::vector<void*> idle_;
  Buffer sums_;
};

}  // namespace pairmat::solving
