// One kernel runs every unit and every mix of them: each warp takes a role and repeats that unit's
// round of work until the launch's time is up. tests/stress/ptx_test.cpp checks the instructions.

#include <cuda_fp16.h>
#include <mma.h>

#include "stress/unit_kernel.hpp"

namespace wattbridge::stress {
namespace units {

constexpr int warp_size = 32;
constexpr int schedulers = 4;
/// Independent chains of work in a thread, to cover a pipe's latency.
constexpr int chains = 8;
constexpr int shared_words = 2 * unit_threads;

__shared__ uint4 shared_data[shared_words];

__device__ std::uint32_t thread_index() { return blockIdx.x * unit_threads + threadIdx.x; }
__device__ std::uint32_t fold(uint4 word) { return word.x ^ word.y ^ word.z ^ word.w; }

__device__ float squared_plus(float x, float c) { return fmaf(x, x, c); }
__device__ double squared_plus(double x, double c) { return fma(x, x, c); }
__device__ __half2 squared_plus(__half2 x, __half2 c) { return __hfma2(x, x, c); }

template <class T>
__device__ T constant(float value) {
  return value;
}
template <>
__device__ __half2 constant(float value) {
  return __float2half2_rn(value);
}

__device__ void randomise(float& x, std::uint32_t seed) { x = random_value<float>(seed); }
__device__ void randomise(double& x, std::uint32_t seed) { x = random_value<double>(seed); }
__device__ void randomise(__half2& x, std::uint32_t seed) {
  x = __floats2half2_rn(random_value<float>(seed), random_value<float>(~seed));
}

__device__ std::uint32_t bits(float x) { return __float_as_uint(x); }
__device__ std::uint32_t bits(double x) { return static_cast<std::uint32_t>(__double2hiint(x)); }
__device__ std::uint32_t bits(__half2 x) { return bits(__low2float(x)) ^ bits(__high2float(x)); }

template <class T>
struct Chains {
  Array<T, chains> x;

  __device__ Chains(const UnitLaunch&, std::uint32_t seed) {
#pragma unroll
    for (int i = 0; i < chains; ++i) {
      randomise(x[i], seed + i);
    }
  }

  __device__ std::uint32_t result() {
    std::uint32_t all = 0;
#pragma unroll
    for (int i = 0; i < chains; ++i) {
      all ^= bits(x[i]);
    }
    return all;
  }
};

/// x <- x * x - 1.9 is one instruction, never leaves [-1.9, 1.9] and is chaotic, so the operands
/// keep toggling instead of settling at zero or infinity.
template <class T, int Count>
struct MultiplyAdd : Chains<T> {
  using Chains<T>::Chains;

  __device__ void round() {
    const T c = constant<T>(-1.9F);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      this->x[i % chains] = squared_plus(this->x[i % chains], c);
    }
  }
};

/// x <- log2 |x| is chaotic too.
struct Logarithm : Chains<float> {
  using Chains<float>::Chains;

  __device__ void round() {
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      float& value = x[i % chains];
      asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(fabsf(value)));
    }
  }
};

struct AddRotateXor {
  Array<std::uint32_t, chains> x;

  __device__ AddRotateXor(const UnitLaunch&, std::uint32_t seed) {
#pragma unroll
    for (int i = 0; i < chains; ++i) {
      x[i] = scramble(seed + i);
    }
  }

  __device__ void round() {
#pragma unroll
    for (int i = 0; i < 192; i += 2) {
      std::uint32_t& a = x[i % chains];
      std::uint32_t& b = x[i % chains + 1];
      a += b;
      b = __funnelshift_l(b, b, 7) ^ a;
    }
  }

  __device__ std::uint32_t result() { return x[1] ^ x[3] ^ x[5] ^ x[7]; }
};

struct TensorProduct {
  static constexpr int edge = 16;
  template <class Use, class Layout>
  using Operand = nvcuda::wmma::fragment<Use, edge, edge, edge, __half, Layout>;
  using Sum = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, edge, edge, edge, float>;

  // Two left operands in turn, so that the multipliers' inputs change.
  Array<Operand<nvcuda::wmma::matrix_a, nvcuda::wmma::row_major>, 2> a;
  Operand<nvcuda::wmma::matrix_b, nvcuda::wmma::col_major> b;
  Array<Sum, 2> sums;

  __device__ TensorProduct(const UnitLaunch&, std::uint32_t seed) {
#pragma unroll
    for (int i = 0; i < b.num_elements; ++i) {
      a[0].x[i] = __float2half(random_value<float>(seed++));
      a[1].x[i] = __float2half(random_value<float>(seed++));
      b.x[i] = __float2half(random_value<float>(seed++));
    }
    nvcuda::wmma::fill_fragment(sums[0], 0.0F);
    nvcuda::wmma::fill_fragment(sums[1], 0.0F);
  }

  __device__ void round() {
    // The whole warp must reach each product together.
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      nvcuda::wmma::mma_sync(sums[i % 2], a[i % 2], b, sums[i % 2]);
    }
  }

  __device__ std::uint32_t result() {
    std::uint32_t all = 0;
#pragma unroll
    for (int i = 0; i < Sum::num_elements; ++i) {
      all ^= bits(sums[0].x[i]) ^ bits(sums[1].x[i]);
    }
    return all;
  }
};

struct SharedRead {
  std::uint32_t all = 0;

  __device__ SharedRead(const UnitLaunch&, std::uint32_t) {}

  __device__ void round() {
    // Neighbouring lanes read neighbouring words: no bank conflicts.
    const auto base =
        static_cast<std::uint32_t>(__cvta_generic_to_shared(shared_data + threadIdx.x));
#pragma unroll
    for (std::uint32_t i = 0; i < 16; ++i) {
      uint4 word;
      asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
                   : "r"(base + i * 64 * 16));
      all += fold(word);
    }
  }

  __device__ std::uint32_t result() const { return all; }
};

/// Walks a region in coalesced steps. Each block starts at a place of its own in every launch.
struct Walk {
  std::uint32_t position;

  __device__ explicit Walk(const UnitLaunch& launch)
      : position(scramble(launch.seed ^ blockIdx.x) * unit_threads + threadIdx.x) {}

  __device__ uint4* next(const Region& region) {
    position += unit_threads;
    return region.words + (position & region.mask);
  }
};

struct CachedRead {
  Region region;
  Walk walk;
  std::uint32_t all = 0;

  __device__ CachedRead(const UnitLaunch& launch, std::uint32_t)
      : region(launch.cached), walk(launch) {}

  __device__ void round() {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      all += fold(__ldcg(walk.next(region)));  // .cg bypasses L1.
    }
  }

  __device__ std::uint32_t result() const { return all; }
};

/// Two reads to a write, like a triad.
struct Stream {
  Region source;
  Region target;
  Walk reads;
  Walk writes;

  __device__ Stream(const UnitLaunch& launch, std::uint32_t)
      : source(launch.source), target(launch.target), reads(launch), writes(launch) {}

  __device__ void round() {
    Array<uint4, 8> words;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      words[i] = __ldcg(reads.next(source));
    }
#pragma unroll
    for (int i = 0; i < 8; i += 2) {
      const uint4 a = words[i];
      const uint4 b = words[i + 1];
      __stcg(writes.next(target), make_uint4(a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w));
    }
  }

  __device__ std::uint32_t result() const { return reads.position; }
};

/// Repeats a unit's round, one every `period` cycles, until the launch's time is up.
template <class Unit>
__device__ __forceinline__ void repeat(const UnitLaunch& launch, int period) {
  Unit unit(launch, scramble(launch.seed + thread_index()));
  const auto start = static_cast<std::uint32_t>(clock64());
  // Staggered, or all warps would work and rest in step.
  int due = period / (unit_threads / warp_size) * static_cast<int>(threadIdx.x / warp_size);
  unsigned rounds = 0;
#pragma unroll 1
  for (;;) {
    // Lane 0 decides for the warp, which therefore never diverges.
    const int now =
        __shfl_sync(~0U, static_cast<int>(static_cast<std::uint32_t>(clock64()) - start), 0);
    // Negative if the warp was preempted and came back on an SM with another clock.
    if (now < 0 || now >= launch.cycles) {
      break;
    }
    if (now < due) {
      // A cycle is at least 1/3 ns, and a sleep may last twice as long as asked.
      __nanosleep(static_cast<unsigned>(min(due, launch.cycles) - now) / 6);
      continue;
    }
    unit.round();
    due += period;
    ++rounds;
  }
  launch.sink[thread_index()] = unit.result();
  if (threadIdx.x % warp_size == 0) {
    atomicAdd(&launch.totals[0], static_cast<unsigned long long>(rounds));
    atomicAdd(&launch.totals[1], 1ULL);
  }
}

extern "C" __global__ void __launch_bounds__(unit_threads) run_units(UnitLaunch launch) {
  for (int i = threadIdx.x; i < shared_words; i += unit_threads) {
    const std::uint32_t seed = launch.seed + 4 * i;
    shared_data[i] = {scramble(seed), scramble(seed + 1), scramble(seed + 2), scramble(seed + 3)};
  }
  __syncthreads();
  // Consecutive warps go to different schedulers, so this gives every scheduler every role.
  const int mine = threadIdx.x / warp_size / schedulers % launch.role_count;
  Role role = launch.roles[0];
#pragma unroll
  for (int i = 1; i < max_units_in_mix; ++i) {
    role = i == mine ? launch.roles[i] : role;
  }
  if (role.period < 0) {
    return;
  }
  switch (role.unit) {
    case Id::fp32:
      return repeat<MultiplyAdd<float, 512>>(launch, role.period);
    case Id::fp64:
      return repeat<MultiplyAdd<double, 128>>(launch, role.period);
    case Id::fp16:
      return repeat<MultiplyAdd<__half2, 256>>(launch, role.period);
    case Id::integer:
      return repeat<AddRotateXor>(launch, role.period);
    case Id::sfu:
      return repeat<Logarithm>(launch, role.period);
    case Id::tensor:
      return repeat<TensorProduct>(launch, role.period);
    case Id::shared:
      return repeat<SharedRead>(launch, role.period);
    case Id::l2:
      return repeat<CachedRead>(launch, role.period);
    case Id::dram:
      return repeat<Stream>(launch, role.period);
    default:
      return;
  }
}

__global__ void fill_randomly(std::uint32_t* words, std::size_t count) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
    words[i] = scramble(static_cast<std::uint32_t>(i));
  }
}

}  // namespace units

cudaError_t launch_units(const UnitLaunch& launch, int blocks, cudaStream_t stream) {
  units::run_units<<<blocks, unit_threads, 0, stream>>>(launch);
  return cudaGetLastError();
}

cudaError_t launch_random_fill(std::uint32_t* words, std::size_t count, cudaStream_t stream) {
  units::fill_randomly<<<1024, 256, 0, stream>>>(words, count);
  return cudaGetLastError();
}

}  // namespace wattbridge::stress
