#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime_api.h>

#include "stress/portable.hpp"
#include "stress/workloads.hpp"

namespace wattbridge::stress {

/// One block fills an SM of any supported GPU to at least half its warps.
inline constexpr int unit_threads = 1024;

/// An array of 16-byte words whose length is a power of two.
struct Region {
  uint4* words;
  std::uint32_t mask;
};

/// What some of every block's warps do.
struct Role {
  Id unit;
  /// SM cycles from the start of one round of work to the next. 0 is as fast as possible, and a
  /// negative value is not at all.
  int period;
};

struct UnitLaunch {
  Array<Role, max_units_in_mix> roles;
  int role_count;
  /// Every warp stops after this many SM cycles, so the parts of a mix end together.
  int cycles;
  std::uint32_t seed;
  Region cached;
  Region source;
  Region target;
  /// Gains the rounds that the warps did, then the number of warps that did any.
  unsigned long long* totals;
  /// One word a thread. Results go here so that the compiler must compute them.
  std::uint32_t* sink;
};

cudaError_t launch_units(const UnitLaunch& launch, int blocks, cudaStream_t stream);
cudaError_t launch_random_fill(std::uint32_t* words, std::size_t count, cudaStream_t stream);

}  // namespace wattbridge::stress
