// Compiles only if our cuBLAS declarations match NVIDIA's header, where the toolkit has it.

#if __has_include(<cublas_v2.h>)

#include <type_traits>

#include <cublas_v2.h>

#include "stress/cublas_api.hpp"

namespace wattbridge::stress::cublas {
namespace {

static_assert(success == CUBLAS_STATUS_SUCCESS);
static_assert(op_none == CUBLAS_OP_N);
static_assert(op_transpose == CUBLAS_OP_T);
static_assert(compute_32f == CUBLAS_COMPUTE_32F);
static_assert(compute_64f == CUBLAS_COMPUTE_64F);
static_assert(gemm_default == CUBLAS_GEMM_DEFAULT);

/// Our type for one of NVIDIA's.
template <class T>
using Ours = std::conditional_t<
    std::is_same_v<T, cublasHandle_t>, void*,
    std::conditional_t<
        std::is_same_v<T, cublasHandle_t*>, void**,
        std::conditional_t<std::is_enum_v<T> && !std::is_same_v<T, cudaDataType>, int, T>>>;

template <class Expected, class... Parameters>
constexpr bool matches(cublasStatus_t (* /*function*/)(Parameters...)) {
  return std::is_same_v<Expected, int(Ours<Parameters>...)>;
}

// The header overloads cublasGemmEx for C++; this is the one that the library exports.
using ExportedGemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                    int, const void*, const void*, cudaDataType, int, const void*,
                                    cudaDataType, int, const void*, void*, cudaDataType, int,
                                    cublasComputeType_t, cublasGemmAlgo_t);

static_assert(matches<Create>(cublasCreate_v2));
static_assert(matches<Destroy>(cublasDestroy_v2));
static_assert(matches<SetStream>(cublasSetStream_v2));
static_assert(matches<GemmEx>(static_cast<ExportedGemm*>(cublasGemmEx)));

}  // namespace
}  // namespace wattbridge::stress::cublas

#endif
