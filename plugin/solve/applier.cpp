#include "plugin/solve/applier.hpp"

#include <algorithm>

#include "plugin/exact/outer_steps.hpp"

namespace pairmat::solving {
namespace {

constexpr int kColumnsTogether = 16;  // They share the factors' way through the cache.

// Enough warps to draw a GPU's bandwidth.
int shares_of(Index rows, int depth) {
  constexpr Index kLeastRows = 32;
  constexpr Index kWarpsWanted = 8192;
  return static_cast<int>(
      std::clamp<Index>(rows / kLeastRows, 1, kWarpsWanted * kPanel / depth + 1));
}

}  // namespace

Applier::Applier(std::shared_ptr<const ApproximateInverse> inverse, Queue& queue)
    : inverse_(std::move(inverse)),
      launch_(factor_launcher(*inverse_->device, queue, inverse_->is_complex)) {}

void Applier::reserve(int vectors) {
  if (vectors <= reserved_) return;
  launch_.queue.wait();
  for (Buffer& set : vectors_) set = launch_.scalars(inverse_->rows() * vectors);
  if (const int depth = inverse_->landmarks.depth; depth != 0) {
    modes_ = launch_.scalars(Index{2} * depth * vectors);
    shares_ = launch_.scalars(Index{shares_of(inverse_->rows(), depth)} * depth * vectors);
  }
  reserved_ = vectors;
}

void Applier::apply(const Product& product, bool definite) {
  const bool splits = has_complex_type(product.x) && !inverse_->is_complex;
  for (Index first = 0; first < product.x.columns; first += kColumnsTogether) {
    const Product rest = columns_from(product, first);
    const int columns = static_cast<int>(std::min<Index>(kColumnsTogether, rest.x.columns));
    const int vectors = columns * (splits ? 2 : 1);
    reserve(vectors);
    Reorder reorder{strided(rest.x),
                    vectors_[0].as(),
                    inverse_->order.as<int>(),
                    inverse_->rows(),
                    inverse_->components,
                    splits,
                    product.operation == PAIRMAT_ADJOINT,
                    false,
                    {product.alpha.real(), product.alpha.imag()},
                    {product.beta.real(), product.beta.imag()}};
    launch_(reorder, inverse_->rows() * columns);
    multiply(vectors, product.operation == PAIRMAT_NO_TRANSPOSE ? 0 : 1, definite);
    reorder.given = strided(rest.y);
    reorder.outward = true;
    launch_(reorder, inverse_->rows() * columns);
  }
}

TallProduct Applier::tall_product(int side, int vectors, bool landmark_rows) const {
  const Landmarks& landmarks = inverse_->landmarks;
  const int own = landmarks.points * inverse_->components;
  return {landmarks.tall[side].as(),
          vectors_[0].as(),
          modes_.as(),
          inverse_->rows(),
          vectors,
          landmarks.pitch,
          landmarks.depth,
          landmark_rows ? 0 : own,
          landmark_rows ? own : static_cast<int>(inverse_->rows() - own)};
}

void Applier::project(const TallProduct& of, bool definite, bool subtracts) const {
  const Project projection{of, shares_.as(), shares_of(of.rows, of.depth)};
  const Index modes = Index{of.depth} * of.vector_count;
  launch_(projection, modes / kPanel * projection.shares);
  launch_(AddShares{projection, inverse_->landmarks.inverse_pivots.as(), definite, subtracts},
          modes);
}

// The transpose exchanges the two sides.
void Applier::multiply(int vectors, int first_side, bool definite) const {
  const ApproximateInverse& m = *inverse_;
  const int second_side = 1 - first_side;
  const bool has_landmarks = m.landmarks.points > 0;
  const Index others = (m.rows() - Index{m.landmarks.points} * m.components) * vectors;
  if (has_landmarks) {
    project(tall_product(second_side, vectors, true), definite, false);
    launch_(Expand{tall_product(first_side, vectors, false), true}, others);
  }
  const auto sparse = [&](int side, int from) {
    return SparseProduct{m.factors[side].as(),
                         vectors_[from].as(),
                         vectors_[1 - from].as(),
                         m.rows(),
                         vectors,
                         m.pattern.first_place,
                         m.pattern.width,
                         m.components};
  };
  launch_(MultiplyRows{sparse(first_side, 0), m.pattern.members.as<int>(), m.inverse_pivots.as(),
                       definite},
          others);
  launch_(MultiplyColumns{sparse(second_side, 1), m.pattern.offsets.as<int>(),
                          m.pattern.memberships.as<int>()},
          others);
  if (has_landmarks) {
    project(tall_product(second_side, vectors, false), definite, true);
    launch_(Expand{tall_product(first_side, vectors, true), false}, m.rows() * vectors - others);
  }
}

}  // namespace pairmat::solving
