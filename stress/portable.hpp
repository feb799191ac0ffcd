#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// The application kernels compile twice: with nvcc for the GPU, and with the host's compiler so
// that their arithmetic can be checked without one.
#ifdef __CUDACC__
#define WATTBRIDGE_DEVICE __device__ __forceinline__
#define WATTBRIDGE_HOST_DEVICE __host__ __device__
#define WATTBRIDGE_UNROLL _Pragma("unroll")
#else
#define WATTBRIDGE_DEVICE
#define WATTBRIDGE_HOST_DEVICE
#define WATTBRIDGE_UNROLL
#endif

namespace wattbridge::stress {

/// Scrambles an index. Power depends on how many bits toggle, so no kernel runs on zeros.
WATTBRIDGE_HOST_DEVICE inline std::uint32_t scramble(std::uint32_t x) {
  x = (x + 1) * 0x9e3779b1U;
  x = (x ^ (x >> 15U)) * 0x85ebca6bU;
  x = (x ^ (x >> 13U)) * 0xc2b2ae35U;
  return x ^ (x >> 16U);
}

/// A value in [-1, 1) that looks random.
template <class T>
WATTBRIDGE_HOST_DEVICE T random_value(std::uint32_t index) {
  return static_cast<T>(static_cast<std::int32_t>(scramble(index))) * static_cast<T>(0x1p-31);
}

template <class T>
std::vector<T> random_values(int count, std::uint32_t seed) {
  std::vector<T> values(static_cast<std::size_t>(count));
  std::uint32_t index = scramble(seed);
  for (T& value : values) {
    value = random_value<T>(index++);
  }
  return values;
}

/// How many groups of `size` it takes to hold `count`.
WATTBRIDGE_HOST_DEVICE constexpr int groups_of(int size, int count) {
  return (count + size - 1) / size;
}

/// A plain array that a kernel indexes with ints, and that needs no constructor in shared memory.
template <class T, int Size>
struct Array {
  T items[static_cast<std::size_t>(Size)];

  WATTBRIDGE_HOST_DEVICE T& operator[](int index) { return items[index]; }
};

}  // namespace wattbridge::stress
