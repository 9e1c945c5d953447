// Evaluates the kernel between points that we make up. It runs on the operator's device, since a
// machine with a GPU may have no other compiler.
#pragma once

#include <array>
#include <random>

#include "plugin/multipole/dense_matrix.hpp"
#include "plugin/tree/list_loops.hpp"

namespace pairmat {

// A row for each point: its coordinates, in box widths from the box's centre, and its attributes.
using ProxyPoints = DenseMatrix;

using Shift = std::array<double, kTreeAxes>;

class Sampler {
 public:
  explicit Sampler(const Setting& setting);

  const Setting& setting() const { return setting_; }
  int dimension() const { return setting_.problem.dimension(); }

  // The views last until the next call of any of these three.
  std::vector<MatrixView> views(const ProxyPoints& targets, const ProxyPoints& sources,
                                const std::vector<Placement>& placements) const;
  std::vector<DenseMatrix> matrices(const ProxyPoints& targets, const ProxyPoints& sources,
                                    const std::vector<Placement>& placements) const;

  // From points of `side` in a box, to points of the other side. It is K for sources in the box,
  // and its transpose for targets.
  DenseMatrix outwards(int side, const ProxyPoints& far, const ProxyPoints& inner,
                       const Widths& widths) const;

  // Most lie near the faces, where the far field is hardest to follow.
  ProxyPoints inner_points(int side, Index count, std::mt19937_64& random) const;

  // Shell s reaches from 1.5 * 2^s box widths to twice that. Point i lies in shells[i].
  ProxyPoints far_points(int side, const std::vector<int>& shells, std::mt19937_64& random) const;

 private:
  // At the origin, with attributes of length 1 in random directions.
  ProxyPoints blank_points(int side, Index count, std::mt19937_64& random) const;

  const Setting& setting_;
  ListLoop loop_;
  // Kept, since fresh pages cost more than the entries that fill them.
  mutable Buffer on_device_;
  mutable std::vector<double> on_host_;
};

PointArrays put_proxies(DeviceStore& store, const ProxyPoints& points, int dimension);

Placement placement(const Widths& widths, const Shift& shift = {});

}  // namespace pairmat
