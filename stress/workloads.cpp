#include "stress/workloads.hpp"

namespace wattbridge::stress {
namespace {

std::string_view kind_name(Kind kind) {
  if (kind == Kind::unit) {
    return "unit";
  }
  return kind == Kind::transfer ? "transfer" : "application";
}

}  // namespace

const std::vector<Workload>& workloads() {
  constexpr Kind app = Kind::application;
  // clang-format off
  static const std::vector<Workload> table = {
      {Id::fp32, "fp32", Kind::unit, "single-precision multiply-add"},
      {Id::dram, "dram", Kind::unit, "streaming reads and writes of device memory"},
      {Id::tensor, "tensor", Kind::unit, "half-precision tensor-core multiply-add"},
      {Id::fp64, "fp64", Kind::unit, "double-precision multiply-add"},
      {Id::fp16, "fp16", Kind::unit, "paired half-precision multiply-add"},
      {Id::integer, "int", Kind::unit, "integer add and rotate and xor"},
      {Id::l2, "l2", Kind::unit, "reads that hit the L2 cache"},
      {Id::shared, "shared", Kind::unit, "shared-memory reads"},
      {Id::sfu, "sfu", Kind::unit, "special-function logarithms"},
      {Id::pcie_in, "pcie-in", Kind::transfer, "copies from the host"},
      {Id::pcie_out, "pcie-out", Kind::transfer, "copies to the host"},
      {Id::nvlink, "nvlink", Kind::transfer, "copies to and from an NVLink peer"},
      {Id::cublas_fp16, "cublas-fp16", app, "cuBLAS half-precision product; size is the order",
       {4096, 512, 8192}, 32768},
      {Id::stencil2d, "stencil2d", app, "five-point heat stencil; size is the edge",
       {2048, 512, 8192}, 32768},
      {Id::bfs, "bfs", app, "breadth-first search; size is the vertices",
       {1 << 20, 1 << 16, 1 << 23}, 1 << 26},
      {Id::attention, "attention", app, "32-head attention; size is the sequence length",
       {1024, 128, 4096}, 65536},
      {Id::spmv, "spmv", app, "sparse double-precision matrix times vector; size is the rows",
       {1 << 19, 1 << 15, 1 << 22}, 1 << 26},
      {Id::convolution, "convolution", app, "3x3 convolution of 64 channels; size is the batch",
       {16, 1, 128}, 4096},
      {Id::cublas_fp32, "cublas-fp32", app, "cuBLAS single-precision product; size is the order",
       {2048, 256, 4096}, 32768},
      {Id::stencil3d, "stencil3d", app, "seven-point double-precision Jacobi; size is the edge",
       {192, 64, 384}, 1024},
      {Id::matmul, "matmul", app, "tiled dense product; size is the order",
       {1024, 256, 4096}, 32768},
      {Id::gemv, "gemv", app, "dense matrix times vector; size is the order",
       {4096, 1024, 12288}, 32768},
      {Id::nbody, "nbody", app, "all-pairs forces; size is the bodies",
       {32768, 4096, 131072}, 1 << 22},
      {Id::cublas_fp64, "cublas-fp64", app, "cuBLAS double-precision product; size is the order",
       {1024, 256, 2048}, 32768},
  };
  // clang-format on
  return table;
}

std::string workloads_csv() {
  std::string csv = "workload,kind,sizes,description\n";
  for (const Workload& workload : workloads()) {
    std::string sizes;
    for (const int size : workload.sizes) {
      sizes.append(sizes.empty() ? "" : ";").append(std::to_string(size));
    }
    csv.append(workload.name).append(",").append(kind_name(workload.kind)).append(",");
    csv.append(sizes).append(",").append(workload.description).append("\n");
  }
  return csv;
}

}  // namespace wattbridge::stress
