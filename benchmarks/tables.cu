// Times the ways in which a tile loop could read a Table's cubics. It stands alone:
//
//   nvcc -std=c++17 -O3 -arch=native benchmarks/tables.cu -o tables && ./tables
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <vector>

namespace {

constexpr int kPoints = 1 << 16;
constexpr int kLaneRows = 8;
constexpr int kThreads = 256;
constexpr int kCellColumns = 1024;
constexpr int kSteps = kPoints / kCellColumns;
constexpr int kCheckedRows = 16;
constexpr double kRange = 1.75;  // Above the unit cube's diagonal.

enum Path { kGlobal, kReadOnly, kShared, kTexture, kFiltered };

template <class F>
struct alignas(4 * sizeof(F)) Cubic {
  F c0, c1, c2, c3;
};

template <class F>
struct alignas(16) Point {
  F x, y, z, weight;
};

template <class F>
struct Table {
  const Cubic<F>* cubics;
  cudaTextureObject_t words;    // The cubics, 16 bytes a texel.
  cudaTextureObject_t samples;  // Floats, for the hardware's linear filter.
  int intervals;
};

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
std::shared_ptr<T> upload(const std::vector<T>& values) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, values.size() * sizeof(T)));
  check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return {memory, cudaFree};
}

struct Texture {
  Texture(void* memory, size_t bytes) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, cudaCreateChannelDesc<int4>(), bytes};
    const cudaTextureDesc reading{};
    check(cudaCreateTextureObject(&object, &resource, &reading, nullptr));
  }
  explicit Texture(const std::vector<float>& samples) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    const size_t bytes = samples.size() * sizeof(float);
    check(cudaMallocArray(&array, &format, samples.size()));
    check(
        cudaMemcpy2DToArray(array, 0, 0, samples.data(), bytes, bytes, 1, cudaMemcpyHostToDevice));
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    cudaTextureDesc reading{};
    reading.addressMode[0] = cudaAddressModeClamp;
    reading.filterMode = cudaFilterModeLinear;
    check(cudaCreateTextureObject(&object, &resource, &reading, nullptr));
  }
  Texture(const Texture&) = delete;
  ~Texture() {
    cudaDestroyTextureObject(object);
    cudaFreeArray(array);
  }

  cudaTextureObject_t object = 0;
  cudaArray_t array = nullptr;
};

extern __shared__ int4 shared_words[];

template <Path P, class F>
__device__ F look_up(const Table<F>& table, F u) {
  const F position = u * table.intervals;
  if constexpr (P == kFiltered) return tex1D<float>(table.samples, float(position) + 0.5F);
  const int interval = min(int(position), table.intervals - 1);
  constexpr int kWords = sizeof(Cubic<F>) / sizeof(int4);
  const auto* global = reinterpret_cast<const int4*>(table.cubics);
  int4 words[kWords];
#pragma unroll
  for (int k = 0; k < kWords; ++k) {
    const int at = interval * kWords + k;
    words[k] = P == kGlobal     ? global[at]
               : P == kReadOnly ? __ldg(global + at)
               : P == kShared   ? shared_words[at]
                                : tex1Dfetch<int4>(table.words, at);
  }
  Cubic<F> c;
  memcpy(&c, words, sizeof c);
  const F t = position - interval;
  return c.c0 + t * (c.c1 + t * (c.c2 + t * c.c3));
}

// Without the library's branches, as in the tile loops. x is never zero here.
__device__ float root(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
__device__ double root(double x) {
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double error = fma(-x * y, y, 1.0);
  return x * y * fma(error, fma(error, 0.375, 0.5), 1.0);
}

// A warp holds 256 consecutive rows, and a block takes one cell's columns from shared memory.
template <Path P, class F>
__global__ void __launch_bounds__(kThreads)
    tiles(const Point<F>* points, Table<F> table, F* slots) {
  __shared__ Point<F> columns[kThreads];
  if constexpr (P == kShared) {
    for (int k = threadIdx.x; k < table.intervals * sizeof(Cubic<F>) / sizeof(int4);
         k += kThreads) {
      shared_words[k] = reinterpret_cast<const int4*>(table.cubics)[k];
    }
  }
  const int first = (blockIdx.x * kThreads + threadIdx.x) / 32 * 32 * kLaneRows + threadIdx.x % 32;
  Point<F> rows[kLaneRows];
  F sums[kLaneRows] = {};
#pragma unroll
  for (int r = 0; r < kLaneRows; ++r) rows[r] = points[first + 32 * r];
  for (int chunk = 0; chunk < kCellColumns; chunk += kThreads) {
    __syncthreads();
    columns[threadIdx.x] = points[blockIdx.y * kCellColumns + chunk + threadIdx.x];
    __syncthreads();
#pragma unroll 2
    for (int j = 0; j < kThreads; ++j) {
      const Point<F> q = columns[j];
#pragma unroll
      for (int r = 0; r < kLaneRows; ++r) {
        const F x = rows[r].x - q.x, y = rows[r].y - q.y, z = rows[r].z - q.z;
        const F distance = root(F(1e-36) + x * x + y * y + z * z);
        sums[r] += q.weight * look_up<P>(table, distance * F(1 / kRange));
      }
    }
  }
#pragma unroll
  for (int r = 0; r < kLaneRows; ++r) slots[blockIdx.y * kPoints + first + 32 * r] = sums[r];
}

// A cubic, so that the table is exact and any error is the path's own.
double tabulated(double u) { return 1 + u * (-9 + u * (24 - 17 * u)); }

template <class F>
std::vector<Point<F>> morton_cloud() {
  std::mt19937_64 random(1);
  std::vector<unsigned long long> keys(kPoints);
  for (auto& key : keys) key = random() >> 4;
  std::sort(keys.begin(), keys.end());
  std::vector<Point<F>> points;
  for (const auto key : keys) {
    F p[3] = {};
    for (int bit = 0; bit < 60; ++bit) p[bit % 3] += std::ldexp(F(key >> bit & 1), bit / 3 - 20);
    points.push_back({p[0], p[1], p[2], std::uniform_real_distribution<F>(-1, 1)(random)});
  }
  return points;
}

constexpr int checked_row(int k) { return k * (kPoints / kCheckedRows - 1); }

template <class F>
struct Cloud {
  Cloud() {
    for (int k = 0; k < kCheckedRows; ++k) {
      const Point<F>& p = points[checked_row(k)];
      for (const Point<F>& q : points) {
        const double r = std::hypot(double(p.x - q.x), double(p.y - q.y), double(p.z - q.z));
        expected[k] += q.weight * tabulated(r / kRange);
      }
    }
  }

  double error() const {
    long double squares = 0, differences = 0;
    for (int k = 0; k < kCheckedRows; ++k) {
      F parts[kSteps];
      check(cudaMemcpy2D(parts, sizeof(F), slots.get() + checked_row(k), kPoints * sizeof(F),
                         sizeof(F), kSteps, cudaMemcpyDeviceToHost));
      long double difference = expected[k];
      for (const F part : parts) difference -= part;
      differences += difference * difference;
      squares += expected[k] * expected[k];
    }
    return double(std::sqrt(differences / squares));
  }

  std::vector<Point<F>> points = morton_cloud<F>();
  std::shared_ptr<Point<F>> on_device = upload(points);
  std::shared_ptr<F> slots = upload(std::vector<F>(kSteps * kPoints));
  long double expected[kCheckedRows] = {};
};

// Prints the best rate of three runs and the error. Returns whether that is within the precision.
template <Path P, class F>
bool measure(const Cloud<F>& cloud, const Table<F>& table) {
  const int shared = P == kShared ? table.intervals * sizeof(Cubic<F>) : 0;
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  if (shared + int(kThreads * sizeof(Point<F>)) > most) {
    std::printf("%16s", "too large");
    return true;
  }
  check(cudaFuncSetAttribute(tiles<P, F>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  check(cudaMemset(cloud.slots.get(), 0, kSteps * kPoints * sizeof(F)));
  check(cudaDeviceSynchronize());
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    tiles<P, F><<<dim3(kPoints / (kThreads * kLaneRows), kSteps), kThreads, shared>>>(
        cloud.on_device.get(), table, cloud.slots.get());
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  const double error = cloud.error();
  std::printf("%8.0f %7.0e", 1e-9 * kPoints * kPoints / best.count(), error);
  return error < (P == kFiltered ? 1e-2 : sizeof(F) == 4 ? 1e-5 : 1e-13);
}

template <class F>
bool measure_all(const char* precision) {
  const Cloud<F> cloud;
  bool right = true;
  for (const int intervals : {256, 4096, 65536}) {
    std::vector<Cubic<F>> cubics;
    std::vector<float> samples;
    const double h = 1.0 / intervals;
    for (int k = 0; k <= intervals; ++k) {
      const double u = k * h;
      samples.push_back(float(tabulated(u)));
      cubics.push_back({F(tabulated(u)), F((-9 + u * (48 - 51 * u)) * h), F((24 - 51 * u) * h * h),
                        F(-17 * h * h * h)});
    }
    const auto on_device = upload(cubics);
    const Texture words(on_device.get(), cubics.size() * sizeof(Cubic<F>));
    const Texture filtered(samples);
    const Table<F> table{on_device.get(), words.object, filtered.object, intervals};
    std::printf("%-7s%9d", precision, intervals);
    right &= measure<kGlobal>(cloud, table);
    right &= measure<kReadOnly>(cloud, table);
    right &= measure<kShared>(cloud, table);
    right &= measure<kTexture>(cloud, table);
    right &= measure<kFiltered>(cloud, table);
    std::printf("\n");
  }
  return right;
}

}  // namespace

int main() {
  std::printf("Billions of pairs a second, and the relative error, for %d points\n", kPoints);
  std::printf("%16s%16s%16s%16s%16s%16s\n", "intervals", "global", "__ldg", "shared", "texture",
              "linear filter");
  const bool single = measure_all<float>("single");
  if (measure_all<double>("double") && single) return 0;
  std::fprintf(stderr, "a result is wrong\n");
  return 1;
}
