// The HDF5 C library, for the files of this folder alone.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>

#include "data/array.hpp"

namespace pairmat::data::hdf5 {

// Held around every call: not all builds of HDF5 are thread-safe. It also keeps HDF5 from printing.
class Lock {
 public:
  Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

// Owns an identifier of any kind. A failed call gives one that is false.
class Id {
 public:
  explicit Id(hid_t id) : id_(id) {}
  Id(Id&& other) noexcept;
  Id& operator=(Id&& other) noexcept;
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  ~Id();

  hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }

 private:
  hid_t id_;
};

// The deepest cause of the call that just failed.
std::string last_cause();

// Calls one of HDF5's functions that copy a name into a buffer and return its length.
template <class Get>
std::string fetch_name(const Get& get) {
  const ssize_t length = get(nullptr, 0);
  std::string name(length > 0 ? length : 0, '\0');
  get(name.data(), name.size() + 1);
  return name;
}

Shape shape_of_space(hid_t space);

// A compound of two reals.
Id complex_type(hid_t real, const std::string& real_name, const std::string& imaginary_name);

}  // namespace pairmat::data::hdf5
