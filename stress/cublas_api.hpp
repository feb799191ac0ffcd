#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

// The little of cuBLAS that is used, unchanged from version 11 to 13. It is loaded at run time, so
// that the program starts on a node with only the driver. Its enumerations are ints here;
// tests/stress/cublas_abi_check.cpp compares them with NVIDIA's header.
namespace wattbridge::stress::cublas {

inline constexpr int success = 0;
inline constexpr int op_none = 0;
inline constexpr int op_transpose = 1;
inline constexpr int compute_32f = 68;
inline constexpr int compute_64f = 70;
inline constexpr int gemm_default = -1;

using Create = int(void** handle);
using Destroy = int(void* handle);
using SetStream = int(void* handle, cudaStream_t stream);
using GemmEx = int(void* handle, int op_a, int op_b, int m, int n, int k, const void* alpha,
                   const void* a, cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
                   int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                   int compute_type, int algorithm);

}  // namespace wattbridge::stress::cublas
