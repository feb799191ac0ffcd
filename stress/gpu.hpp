#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

namespace wattbridge::stress {

/// Throws unless `status` is success: Unsupported when memory ran out, else std::runtime_error.
void check(cudaError_t status, const char* doing);

int current_device();
int device_count();
int device_attribute(cudaDeviceAttr attribute, int device = current_device());

/// Makes current the device with this CUDA index, UUID or start of a UUID.
void select_device(const std::string& id);

/// CSV with the columns index, uuid, name, sm_count and compute_capability.
std::string devices_csv();

/// A stream on the current device, and the memory that its work uses.
class Queue {
 public:
  Queue();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  void wait() const;

  /// Memory of the current device, freed with the queue.
  void* allocate(std::size_t bytes);

  /// Copies in either direction, and waits for it.
  void copy(void* to, const void* from, std::size_t bytes) const;

  /// `bytes` of random bits on the current device; a multiple of 4.
  void* allocate_random(std::size_t bytes);

  template <class T>
  T* store(const std::vector<T>& values) {
    void* data = allocate(values.size() * sizeof(T));
    copy(data, values.data(), values.size() * sizeof(T));
    return static_cast<T*>(data);
  }

  template <class T>
  std::vector<T> fetch(const T* data, int count) const {
    std::vector<T> values(static_cast<std::size_t>(count));
    copy(values.data(), data, values.size() * sizeof(T));
    return values;
  }

 private:
  std::shared_ptr<CUstream_st> stream_;
  std::vector<std::shared_ptr<void>> allocations_;
};

}  // namespace wattbridge::stress
