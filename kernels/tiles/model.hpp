// A kernel as the loops see it: with its metric and derivatives, and always a block.
#pragma once

#include "tiles/derivative.hpp"
#include "tiles/introspection.hpp"

namespace pairmat {

// r2 = common_weight() * sum over k of weigh_axis(k, d[k]) * d[k]. Whatever is 1 costs nothing.
template <class Real, int D, bool Weighted, bool PerAxis>
class Metric {
 public:
  using Float = typename Real::Float;
  static constexpr bool per_axis = PerAxis;

  explicit Metric(const void* weights) : stored_(static_cast<const Float*>(weights)) {
    held_ = make_vector<kHeld>([&](int k) { return Real(Weighted ? stored_[k] : 1); });
  }

  Real common_weight() const { return Weighted && !PerAxis ? held_[0] : Real(1); }

  Real weigh_axis(int k, Real x) const {
    if constexpr (!PerAxis) {
      return x;
    } else if constexpr (is_held<D>) {
      return held_[k] * x;
    } else {
      return stored_[k] * x;
    }
  }

  template <class Difference>
  Real r2(const Difference& d) const {
    Real sum = weigh_axis(0, d[0]) * d[0];
    if constexpr (is_held<D>) {
      PAIRMAT_UNROLL
      for (int k = 1; k < D; ++k) sum += weigh_axis(k, d[k]) * d[k];
    } else {
      for (int k = 1; k < d.size(); ++k) sum += weigh_axis(k, d[k]) * d[k];
    }
    return common_weight() * sum;
  }

 private:
  static constexpr int kHeld = PerAxis && is_held<D> ? D : 1;
  const Float* stored_;
  Vector<Real, kHeld> held_;
};

// `Spec` has the Kernel template, dimension, at_target, at_source and per_axis.
template <class Spec, class F, class Maths>
struct Model {
  using Float = F;
  using Real = Number<F, Maths>;
  using Kernel = typename Spec::template Kernel<Real>;
  static constexpr int D = Spec::dimension;
  static constexpr bool weighted = declared_lengthscale<Kernel> || HasR2Factor<Kernel>;
  using Metric = pairmat::Metric<Real, D, weighted, Spec::per_axis>;

  static constexpr bool differentiated =
      Spec::at_target != Derivative::none || Spec::at_source != Derivative::none;
  static constexpr Reads reads = differentiated && declared_reads<Kernel> == Reads::distance
                                     ? Reads::difference
                                     : declared_reads<Kernel>;
  static constexpr int target_fields =
      target_reals<Kernel> + (Spec::at_target == Derivative::normal ? D : 0);
  static constexpr int source_fields =
      source_reals<Kernel> + (Spec::at_source == Derivative::normal ? D : 0);

  // `function` is one of ValueOf, AtZeroOf and LimitOf.
  template <class Function>
  static auto evaluate(const Function& function, const Metric& metric, const Pair<Real, D>& pair,
                       const Real* target, const Real* source) {
    const auto bound = [&](const auto& at) {
      return with_attributes<Kernel>(function, at, target, source);
    };
    if constexpr (!differentiated) {
      return as_block(bound(pair));
    } else {
      const Differentiator<Spec::at_target, Spec::at_source, Real, D, Metric> differentiator{
          metric, normal<Spec::at_target>(target + target_reals<Kernel>),
          normal<Spec::at_source>(source + source_reals<Kernel>)};
      if constexpr (declared_reads<Kernel> == Reads::distance) {
        return as_block(differentiator.radial(bound, pair));
      } else {
        return as_block(differentiator.general(bound, pair));
      }
    }
  }

 private:
  template <Derivative Kind>
  static auto normal(const Real* fields) {
    return make_vector<D>([&](int k) { return Kind == Derivative::normal ? fields[k] : Real(0); });
  }
};

template <class M>
using EntryOf =
    decltype(M::evaluate(any_value<ValueOf<typename M::Kernel>>(), any_value<typename M::Metric>(),
                         any_value<Pair<typename M::Real, M::D>>(), nullptr, nullptr));

// Column `column` of a block, times `unit`.
template <class X, class Entry, class Unit = int>
Vector<X, Entry::rows> block_column(const Entry& entry, int column, Unit unit = 1) {
  if constexpr (requires { entry.entries; }) {
    return make_vector<Entry::rows>([&](int row) { return X(entry(row, column) * unit); });
  } else {
    Vector<X, Entry::rows> result{};
    entry.apply(make_vector<Entry::columns>([&](int k) { return X(k == column ? unit : 0); }),
                result);
    return result;
  }
}

template <bool Transposed, class Entry, class X, int Inputs, int Outputs>
void apply_block(const Entry& entry, const Vector<X, Inputs>& x, Vector<X, Outputs>& y) {
  if constexpr (!Transposed) {
    entry.apply(x, y);
  } else if constexpr (requires { entry.apply_transposed(x, y); }) {
    entry.apply_transposed(x, y);
  } else {
    PAIRMAT_UNROLL
    for (int k = 0; k < Outputs; ++k) y[k] += dot(block_column<X>(entry, k), x);
  }
}

}  // namespace pairmat
