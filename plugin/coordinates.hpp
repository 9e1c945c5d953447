// The operator's own copy of a cloud's coordinates.
#pragma once

#include <mutex>
#include <string>

#include "plugin/arrays.hpp"

namespace pairmat {

// A tree is built on the device, in less time than it takes to bring its points to the host. So for
// a tree they are kept there as they came, and whoever reads them first refuses non-finite ones.
class Coordinates {
 public:
  Coordinates(const pairmat_array& given, std::string name, const ArrayReader& reader,
              bool for_a_tree);

  Index count() const { return kept_.rows; }
  Index dimension() const { return kept_.columns; }
  std::size_t device_bytes() const { return buffer_.bytes; }

  const HostArray& on_host() const;

  struct OnDevice {
    Buffer owner;
    Strided points{};
  };
  OnDevice on_device(Queue& queue) const;

 private:
  std::string name_;
  Device& device_;
  Buffer buffer_;
  pairmat_array kept_;
  mutable std::mutex mutex_;
  mutable HostArray on_host_;
};

}  // namespace pairmat
