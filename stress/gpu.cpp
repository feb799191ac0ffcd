#include "stress/gpu.hpp"

#include <stdexcept>
#include <string_view>

#include "stress/errors.hpp"
#include "stress/unit_kernel.hpp"

namespace wattbridge::stress {
namespace {

std::string cure(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
      return "\n  There is no NVIDIA driver, or it is too old for CUDA " +
             std::to_string(CUDART_VERSION / 1000) +
             ". Install or update it, or build with the toolkit that nvidia-smi names";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorJitCompilerNotFound:
      return "\n  Build for this GPU with -DCMAKE_CUDA_ARCHITECTURES=native. Volta needs CUDA 12";
    case cudaErrorNoDevice:
      return "\n  Check CUDA_VISIBLE_DEVICES, and that the job or container was given a GPU";
    case cudaErrorDevicesUnavailable:
      return "\n  Another process holds the GPU in exclusive mode";
    default:
      return "";
  }
}

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe the device");
  return properties;
}

/// In the form that NVML and nvidia-smi print.
std::string uuid_of(const cudaDeviceProp& properties) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  int position = 0;
  for (const char byte : properties.uuid.bytes) {
    if (position == 0 || position == 4 || position == 6 || position == 8 || position == 10) {
      text += '-';
    }
    text += digits[static_cast<unsigned char>(byte) / 16U];
    text += digits[static_cast<unsigned char>(byte) % 16U];
    ++position;
  }
  return text;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) {
    return;
  }
  // Clears the error, or the next launch would report it as its own.
  static_cast<void>(cudaGetLastError());
  const std::string message = std::string("cannot ") + doing + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) {
    throw Unsupported(message);
  }
  throw std::runtime_error(message + cure(status));
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "find the current device");
  return device;
}

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "start CUDA");
  return count;
}

int device_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "describe the device");
  return value;
}

void select_device(const std::string& id) {
  const bool is_uuid = id.starts_with("GPU-");
  for (int device = 0; device < device_count(); ++device) {
    if (is_uuid ? uuid_of(properties_of(device)).starts_with(id) : id == std::to_string(device)) {
      check(cudaSetDevice(device), "use the device");
      return;
    }
  }
  throw std::runtime_error("CUDA sees no device '" + id + "'\n  --devices lists those it sees");
}

std::string devices_csv() {
  std::string csv = "index,uuid,name,sm_count,compute_capability\n";
  for (int device = 0; device < device_count(); ++device) {
    const cudaDeviceProp properties = properties_of(device);
    csv += std::to_string(device) + ',' + uuid_of(properties) + ',' + &properties.name[0] + ',' +
           std::to_string(properties.multiProcessorCount) + ',' + std::to_string(properties.major) +
           '.' + std::to_string(properties.minor) + '\n';
  }
  return csv;
}

Queue::Queue() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream, cudaStreamDestroy);
}

void Queue::wait() const { check(cudaStreamSynchronize(stream()), "finish the work"); }

void* Queue::allocate(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes), "allocate device memory");
  return allocations_.emplace_back(data, cudaFree).get();
}

void Queue::copy(void* to, const void* from, std::size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy memory");
  wait();
}

void* Queue::allocate_random(std::size_t bytes) {
  void* data = allocate(bytes);
  check(launch_random_fill(static_cast<std::uint32_t*>(data), bytes / 4, stream()), "fill memory");
  wait();
  return data;
}

}  // namespace wattbridge::stress
