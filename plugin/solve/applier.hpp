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

  // Its arrays are where the device reaches them. With `definite`, D gives way to its modulus.
  void apply(const Product& product, bool definite);

 private:
  void reserve(int vectors);
  // In place, on the first of the two sets of vectors.
  void multiply(int vectors, int first_side, bool definite) const;
  TallProduct tall_product(int side, int vectors, bool landmark_rows) const;
  void project(const TallProduct& of, bool definite, bool subtracts) const;

  std::shared_ptr<const ApproximateInverse> inverse_;
  Launcher launch_;
  int reserved_ = 0;
  std::array<Buffer, 2> vectors_;
  Buffer modes_;
  Buffer shares_;
};

}  // namespace pairmat::solving
