// Products with an approximate inverse, on one queue.
#pragma once

#include "plugin/solve/inverse.hpp"
#include "tiles/solve/factor_stages.hpp"

namespace pairmat::solving {

class Applier {
 public:
  Applier(std::shared_ptr<const ApproximateInverse> inverse, Queue& queue);

  const ApproximateInverse& inverse() const { return *inverse_; }
  const std::shared_ptr<const ApproximateInverse>& shared() const { return inverse_; }

  // Its arrays are where the device reaches them.
  void apply(const Product& product);

 private:
  void reserve(int vectors);
  // In place, on the first of the two sets of vectors.
  void multiply(int vectors, int first_side) const;
  void take_out_landmarks(const VectorSet& whitened, int first_side) const;
  void project(const TallProduct& of, const void* scales) const;

  std::shared_ptr<const ApproximateInverse> inverse_;
  Launcher launch_;
  int reserved_ = 0;
  std::array<Buffer, 2> vectors_;
  std::array<Buffer, 2> modes_;
  Buffer shares_;
};

}  // namespace pairmat::solving
