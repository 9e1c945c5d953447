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
  if (const int depth = inverse_->core.depth; depth != 0) {
    for (Buffer& set : modes_) set = launch_.scalars(Index{depth} * vectors);
    shares_ = launch_.scalars(Index{shares_of(std::max<Index>(inverse_->rows(), depth), depth)} *
                              depth * vectors);
  }
  reserved_ = vectors;
}

void Applier::apply(const Product& product) {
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
    multiply(vectors, product.operation == PAIRMAT_NO_TRANSPOSE ? 0 : 1);
    reorder.given = strided(rest.y);
    reorder.outward = true;
    launch_(reorder, inverse_->rows() * columns);
  }
}

// The transpose exchanges the two sides.
void Applier::multiply(int vectors, int first_side) const {
  const ApproximateInverse& m = *inverse_;
  const VectorSet given{vectors_[0].as(), m.rows(), vectors};
  const VectorSet whitened{vectors_[1].as(), m.rows(), vectors};
  launch_(MultiplyRows{{m.factors[first_side].as(), given, whitened, m.pattern.width, m.components},
                       m.pattern.members.as<int>(),
                       m.inverse_pivots.as()},
          m.rows() * vectors);
  if (m.landmarks > 0) take_out_landmarks(whitened, first_side);
  launch_(MultiplyColumns{{m.factors[1 - first_side].as(), whitened, given, m.pattern.width,
                           m.components},
                          m.pattern.offsets.as<int>(),
                          m.pattern.memberships.as<int>()},
          m.rows() * vectors);
}

void Applier::take_out_landmarks(const VectorSet& whitened, int first_side) const {
  const ApproximateInverse& m = *inverse_;
  const VectorSet modes{modes_[0].as(), m.core.depth, whitened.count};
  const VectorSet halfway{modes_[1].as(), m.core.depth, whitened.count};
  project({m.whitened[1 - first_side].as(), whitened, modes}, nullptr);
  project({m.core.tall[1 - first_side].as(), modes, halfway}, m.core.inverse_pivots.as());
  launch_(Expand{{m.core.tall[first_side].as(), modes, halfway}, nullptr},
          modes.rows * modes.count);
  launch_(Expand{{m.whitened[first_side].as(), whitened, modes}, m.inverse_pivots.as()},
          whitened.rows * whitened.count);
}

void Applier::project(const TallProduct& of, const void* scales) const {
  const Project projection{of, shares_.as(),
                           shares_of(of.vectors.rows, static_cast<int>(of.modes.rows))};
  const Index modes = of.modes.rows * of.modes.count;
  launch_(projection, modes / kPanel * projection.shares);
  launch_(AddShares{projection, scales}, modes);
}

}  // namespace pairmat::solving
