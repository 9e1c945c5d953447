// The points and the outer terms on the device, in spatial order.
#pragma once

#include <optional>
#include <vector>

#include "plugin/spatial_order.hpp"

namespace pairmat {

// Owns what it uploads.
class DeviceStore {
 public:
  DeviceStore(Device& device, Queue& queue) : device_(device), queue_(queue) {}

  template <class T>
  T* put(const std::vector<T>& values) {
    return keep<T>(upload(device_, queue_, values));
  }
  template <class T>
  T* reserve(std::size_t count) {
    return keep<T>(device_.allocate(count * sizeof(T)));
  }
  template <class T>
  T* keep(const Buffer& buffer) {
    return buffers_.emplace_back(buffer).template as<T>();
  }

  std::size_t bytes() const;

 private:
  Device& device_;
  Queue& queue_;
  std::vector<Buffer> buffers_;
};

class Layout {
 public:
  Layout(const Problem& problem, Device& device, Queue& queue);
  // For points in double precision that `store` holds already. It serves no exact tiles, and
  // needs their order on the host only if there is a correction.
  Layout(const Problem& problem, SpatialOrder order, DeviceStore store, const PointArrays& targets,
         const PointArrays& sources);

  // Whether this also serves a problem with other parameters.
  bool serves(const Problem& problem) const;

  const Rounding& rounding() const { return rounding_; }
  const SpatialOrder& order() const { return order_; }
  const std::vector<int>& order_of(bool targets) const;
  std::size_t bytes() const { return store_.bytes(); }

  // The transposed correction is built when it is first wanted.
  const Sides& sides(bool transposed);
  // All but the kernel's own.
  Terms terms(bool transposed) const;

  // Whether mirrored tiles would leave out the right pairs.
  bool leaves_out_symmetrically() const;

 private:
  template <class F>
  PointArrays put_points(const Cloud& cloud, const OrderedSide& side, bool is_target,
                         bool is_source);
  template <class F>
  const void* put_boxes(bool transposed);
  Sides put_sides(bool transposed);
  Strided put_values(const HostArray& values);
  void put_terms();

  Problem problem_;
  Rounding rounding_;
  SpatialOrder order_;
  DeviceStore store_;
  bool with_boxes_ = false;
  PointArrays targets_{};
  PointArrays sources_{};
  Terms terms_{};
  std::optional<Sides> sides_[2];
};

}  // namespace pairmat
