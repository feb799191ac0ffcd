#include <memory>

#include "stress/applications/application.hpp"
#include "stress/gpu.hpp"
#include "stress/load.hpp"

namespace wattbridge::stress {
namespace {

template <class Kernel>
__global__ void run_each(Kernel kernel, int count) {
  const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (index < count) {
    kernel(index);
  }
}

template <class Kernel>
struct Block {
  int index;
  typename Kernel::Shared& shared;
  typename Kernel::Registers registers;

  template <class Body>
  __device__ __forceinline__ void step(const Body& body) {
    body(static_cast<int>(threadIdx.x), registers);
    __syncthreads();
  }
};

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads) run_block(Kernel kernel) {
  __shared__ typename Kernel::Shared shared;
  Block<Kernel> block{static_cast<int>(blockIdx.x), shared, {}};
  kernel(block);
}

struct GpuBackend : Queue {
  template <class Kernel>
  void for_each(int count, const Kernel& kernel) {
    constexpr int threads = 256;
    run_each<<<groups_of(threads, count), threads, 0, stream()>>>(kernel, count);
    check(cudaGetLastError(), "launch a kernel");
  }

  template <class Kernel>
  void run_blocks(const Kernel& kernel) {
    run_block<<<kernel.blocks(), Kernel::threads, 0, stream()>>>(kernel);
    check(cudaGetLastError(), "launch a kernel");
  }
};

}  // namespace

Load application_load(Id id, int size) {
  const auto backend = std::make_shared<GpuBackend>();
  const Application application = make_application(*backend, id, size);
  return {application.step, [backend] { backend->wait(); }, application.result};
}

}  // namespace wattbridge::stress
