#include "data/hdf5/parallel_read.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "data/error.hpp"
#include "data/hdf5/library.hpp"

namespace pairmat::data::hdf5 {
namespace {

struct Packing {
  Scalar scalar;
  int descriptor = -1;  // With `offset`, for a dataset in one piece.
  std::int64_t offset = 0;
  Shape chunk;  // For one packed with gzip.
  bool shuffled = false;
};

Packing packing_of(const Object& dataset, int rank) {
  const Lock lock;
  Packing packing;
  const Id type(H5Dget_type(*dataset.id()));
  packing.scalar.single = H5Tequal(*type, H5T_NATIVE_FLOAT) > 0;
  if (!packing.scalar.single && H5Tequal(*type, H5T_NATIVE_DOUBLE) <= 0) return packing;

  const Id creation(H5Dget_create_plist(*dataset.id()));
  const Id file(H5Iget_file_id(*dataset.id()));
  const haddr_t offset = H5Dget_offset(*dataset.id());
  void* handle = nullptr;
  if (H5Pget_layout(*creation) == H5D_CONTIGUOUS && H5Dget_storage_size(*dataset.id()) > 0 &&
      H5Pget_external_count(*creation) == 0 &&
      H5Pget_driver(*Id(H5Fget_access_plist(*file))) == H5FD_SEC2 &&
      H5Fget_vfd_handle(*file, H5P_DEFAULT, &handle) >= 0) {
    packing.descriptor = *static_cast<const int*>(handle);
    packing.offset = static_cast<std::int64_t>(offset);
  }

  std::vector<H5Z_filter_t> filters;
  for (int k = 0; k < H5Pget_nfilters(*creation); ++k) {
    filters.push_back(H5Pget_filter2(*creation, k, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
  }
  packing.shuffled = filters == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
  std::vector<hsize_t> chunk(rank);
  if ((packing.shuffled || filters == std::vector{H5Z_FILTER_DEFLATE}) &&
      H5Pget_chunk(*creation, rank, chunk.data()) == rank) {
    packing.chunk.assign(chunk.begin(), chunk.end());
  }
  return packing;
}

void in_parallel(std::int64_t tasks, const std::function<void(std::int64_t)>& task) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    for (std::int64_t k = next++; k < tasks; k = next++) task(k);
  };
  const auto threads = std::min<std::int64_t>({tasks, std::thread::hardware_concurrency(), 8});
  std::vector<std::future<void>> helpers;
  for (std::int64_t k = 1; k < threads; ++k) helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

bool read_rows(const Object& dataset, const Shape& shape, const Packing& packing,
               const Window& window) {
  constexpr std::int64_t piece = std::int64_t{8} << 20;
  const Shape box = window.shape();
  const std::int64_t bytes = count_of(box) * packing.scalar.real_bytes();
  if (bytes <= piece || !window.is_contiguous() || window.scalar.single != packing.scalar.single ||
      !std::equal(box.begin() + 1, box.end(), shape.begin() + 1)) {
    return false;
  }
  const std::int64_t start = packing.offset + window.axes[0].first * (bytes / box[0]);
  in_parallel((bytes + piece - 1) / piece, [&](std::int64_t k) {
    const std::int64_t length = std::min(piece, bytes - k * piece);
    if (pread(packing.descriptor, window.data + k * piece, length, start + k * piece) != length) {
      refuse("{} is truncated, or the disk cannot read it", dataset.label());
    }
  });
  return true;
}

// Nothing if the chunk was never written, was stored unpacked, or is damaged.
Array unpack_chunk(const Object& dataset, const Packing& packing,
                   const std::vector<hsize_t>& corner) {
  Array chunk(packing.chunk, packing.scalar);
  const std::size_t bytes = chunk.bytes().size();
  std::vector<Bytef> packed;
  {
    const Lock lock;
    hsize_t size = 0;
    std::uint32_t skipped_filters = 0;
    if (H5Dget_chunk_storage_size(*dataset.id(), corner.data(), &size) < 0 || size == 0 ||
        size > compressBound(bytes))
      return {};
    packed.resize(size);
    if (H5Dread_chunk(*dataset.id(), H5P_DEFAULT, corner.data(), &skipped_filters, packed.data()) <
            0 ||
        skipped_filters != 0) {
      return {};
    }
  }
  uLongf size = bytes;
  if (uncompress(reinterpret_cast<Bytef*>(chunk.data()), &size, packed.data(), packed.size()) !=
          Z_OK ||
      size != bytes) {
    return {};
  }
  if (!packing.shuffled) return chunk;
  // The shuffle filter stores all first bytes, then all second bytes, and so on.
  Array values(packing.chunk, packing.scalar);
  const std::int64_t count = values.size();
  const std::int64_t width = packing.scalar.real_bytes();
  const std::byte* from = chunk.data();
  std::byte* to = values.data();
  for (std::int64_t k = 0; k < count; ++k) {
    for (std::int64_t byte = 0; byte < width; ++byte) to[k * width + byte] = from[byte * count + k];
  }
  return values;
}

void read_chunks(const Object& dataset, const Packing& packing, const Window& window,
                 const std::function<void(const Window&)>& read_slowly) {
  Shape touched;  // How many chunks the box reaches along each axis.
  for (std::size_t k = 0; k < window.axes.size(); ++k) {
    const Window::Axis& axis = window.axes[k];
    touched.push_back((axis.first + axis.count - 1) / packing.chunk[k] -
                      axis.first / packing.chunk[k] + 1);
  }
  in_parallel(count_of(touched), [&](std::int64_t index) {
    Window part = window;
    std::vector<hsize_t> corner(touched.size());
    for (std::size_t k = touched.size(); k-- > 0; index /= touched[k]) {
      const std::int64_t first =
          (window.axes[k].first / packing.chunk[k] + index % touched[k]) * packing.chunk[k];
      part = part.part(k, first, first + packing.chunk[k]);
      corner[k] = first;
    }
    const Array chunk = unpack_chunk(dataset, packing, corner);
    if (!chunk.present()) return read_slowly(part);
    for (std::size_t k = 0; k < corner.size(); ++k) part.axes[k].first %= packing.chunk[k];
    copy(part.in(chunk), part);
  });
}

}  // namespace

bool read_in_parallel(const Object& dataset, const Shape& shape, const Window& window,
                      const std::function<void(const Window&)>& read_slowly) {
  constexpr std::int64_t least_values = 1 << 16;
  if (count_of(window.shape()) < least_values || window.scalar.complex) return false;
  const Packing packing = packing_of(dataset, static_cast<int>(shape.size()));
  if (packing.descriptor >= 0) return read_rows(dataset, shape, packing, window);
  // Each thread holds a chunk three times over, and tiny ones are all overhead.
  const std::int64_t chunk_values = count_of(packing.chunk);
  if (chunk_values < 256 || chunk_values > (1 << 20)) return false;
  read_chunks(dataset, packing, window, read_slowly);
  return true;
}

}  // namespace pairmat::data::hdf5
