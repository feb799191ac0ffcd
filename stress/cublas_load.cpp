#include <cstdlib>
#include <memory>
#include <string>

#include <dlfcn.h>

#include "stress/cublas_api.hpp"
#include "stress/errors.hpp"
#include "stress/gpu.hpp"
#include "stress/load.hpp"
#include "stress/portable.hpp"

namespace wattbridge::stress {
namespace {

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

/// The loader's own path first, then the usual homes of a toolkit.
std::vector<std::string> library_candidates() {
  std::vector<std::string> folders = {""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* home = std::getenv(variable)) {
      folders.push_back(std::string(home) + "/lib64/");
      folders.push_back(std::string(home) + "/lib/");
    }
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  // This program's own version first: the driver and the GPU are known to support it.
  std::vector<std::string> candidates;
  for (const int version : {CUDART_VERSION / 1000, 12, 13, 11}) {
    for (const std::string& folder : folders) {
      candidates.push_back(folder + "libcublas.so." + std::to_string(version));
    }
  }
  return candidates;
}

struct Cublas {
  std::shared_ptr<void> handle;
  cublas::GemmEx* gemm;
};

/// The library is never unloaded: it has its own handlers to run at exit.
Cublas open_cublas(cudaStream_t stream) {
  for (const std::string& path : library_candidates()) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      continue;
    }
    auto* create = symbol<cublas::Create>(library, "cublasCreate_v2");
    auto* destroy = symbol<cublas::Destroy>(library, "cublasDestroy_v2");
    auto* set_stream = symbol<cublas::SetStream>(library, "cublasSetStream_v2");
    auto* gemm = symbol<cublas::GemmEx>(library, "cublasGemmEx");
    void* handle = nullptr;
    if (create != nullptr && destroy != nullptr && set_stream != nullptr && gemm != nullptr &&
        create(&handle) == cublas::success) {
      Cublas opened{std::shared_ptr<void>(handle, destroy), gemm};
      if (set_stream(handle, stream) == cublas::success) {
        return opened;
      }
    }
  }
  throw Unsupported(
      "no usable cuBLAS: put the folder of libcublas.so.12 or .13 on LD_LIBRARY_PATH");
}

/// Half-precision values of either sign from 1/16 to 1, by their bits.
std::vector<std::uint16_t> random_halves(int count, std::uint32_t seed) {
  std::vector<std::uint16_t> values(static_cast<std::size_t>(count));
  std::uint32_t index = scramble(seed);
  for (std::uint16_t& value : values) {
    value = static_cast<std::uint16_t>((scramble(index++) & 0x8fffU) + 0x2c00U);
  }
  return values;
}

/// C = A' B. `Scale` is the type that cuBLAS computes in.
template <class Scale, class Generate>
Load product(int order, cudaDataType type, int compute_type, Generate generate) {
  const auto queue = std::make_shared<Queue>();
  const void* a = queue->store(generate(order * order, 1));
  const void* b = queue->store(generate(order * order, 2));
  void* c = queue->store(generate(order * order, 3));
  const Cublas library = open_cublas(queue->stream());
  return {[=] {
            const Scale one = 1;
            const Scale zero = 0;
            const int status =
                library.gemm(library.handle.get(), cublas::op_transpose, cublas::op_none, order,
                             order, order, &one, a, type, order, b, type, order, &zero, c, type,
                             order, compute_type, cublas::gemm_default);
            if (status != cublas::success) {
              throw Unsupported("cublasGemmEx failed with status " + std::to_string(status));
            }
          },
          [queue] { queue->wait(); }};
}

}  // namespace

Load cublas_load(Id id, int order) {
  if (id == Id::cublas_fp16) {
    return product<float>(order, CUDA_R_16F, cublas::compute_32f, random_halves);
  }
  if (id == Id::cublas_fp32) {
    return product<float>(order, CUDA_R_32F, cublas::compute_32f, random_values<float>);
  }
  return product<double>(order, CUDA_R_64F, cublas::compute_64f, random_values<double>);
}

}  // namespace wattbridge::stress
