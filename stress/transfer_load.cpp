#include <memory>

#include "stress/errors.hpp"
#include "stress/gpu.hpp"
#include "stress/load.hpp"

namespace wattbridge::stress {
namespace {

constexpr std::size_t pcie_bytes = std::size_t{16} << 20U;
constexpr std::size_t nvlink_bytes = std::size_t{128} << 20U;

void start_copy(const Queue& queue, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue.stream()), "start a copy");
}

Load pcie_load(bool inward) {
  const auto queue = std::make_shared<Queue>();
  void* device = queue->allocate_random(pcie_bytes);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, pcie_bytes), "pin host memory");
  const std::shared_ptr<void> host(pinned, cudaFreeHost);
  queue->copy(pinned, device, pcie_bytes);
  return {[=] {
            start_copy(*queue, inward ? device : host.get(), inward ? host.get() : device,
                       pcie_bytes);
          },
          [queue] { queue->wait(); }};
}

/// CUDA does not name the link, but peers have native atomics over NVLink and not over PCIe.
int nvlink_peer(int device) {
  for (int peer = 0; peer < device_count(); ++peer) {
    int atomics = 0;
    if (peer != device) {
      check(cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported, device, peer),
            "describe a peer");
    }
    if (atomics != 0) {
      return peer;
    }
  }
  throw Unsupported("no other visible GPU is joined to this one by NVLink");
}

/// Makes `device` current, with access to `peer`.
void use_with_peer(int device, int peer) {
  check(cudaSetDevice(device), "use a peer");
  const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  if (status == cudaErrorPeerAccessAlreadyEnabled) {
    static_cast<void>(cudaGetLastError());
  } else {
    check(status, "reach a peer");
  }
}

Load nvlink_load() {
  const int device = current_device();
  const int peer = nvlink_peer(device);
  use_with_peer(peer, device);
  const auto far = std::make_shared<Queue>();
  void* far_source = far->allocate_random(nvlink_bytes);
  void* far_target = far->allocate(nvlink_bytes);
  use_with_peer(device, peer);
  const auto near = std::make_shared<Queue>();
  void* near_source = near->allocate_random(nvlink_bytes);
  void* near_target = near->allocate(nvlink_bytes);
  // Each side pushes. A copy, unlike a kernel, may go to the stream of a device that is not
  // current.
  return {[=] {
            start_copy(*near, far_target, near_source, nvlink_bytes);
            start_copy(*far, near_target, far_source, nvlink_bytes);
          },
          [=] {
            near->wait();
            far->wait();
          }};
}

}  // namespace

Load transfer_load(Id id) {
  return id == Id::nvlink ? nvlink_load() : pcie_load(id == Id::pcie_in);
}

}  // namespace wattbridge::stress
