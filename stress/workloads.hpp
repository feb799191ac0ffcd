#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wattbridge::stress {

enum class Kind { unit, transfer, application };

/// Those up to `dram` are the units of an SM and its memory; `units.cu` switches on them.
enum class Id {
  fp32,
  fp64,
  fp16,
  integer,
  sfu,
  tensor,
  shared,
  l2,
  dram,
  pcie_in,
  pcie_out,
  nvlink,
  stencil2d,
  stencil3d,
  bfs,
  spmv,
  gemv,
  matmul,
  nbody,
  convolution,
  attention,
  cublas_fp32,
  cublas_fp64,
  cublas_fp16,
};

struct Workload {
  Id id;
  std::string_view name;
  Kind kind;
  std::string_view description;
  /// Applications only. The first is the default; the others are smaller and larger.
  std::vector<int> sizes = {};
  /// The largest size whose indices fit an int.
  int size_limit = 0;
};

/// One term of a mix such as `fp32:0.5+dram`.
struct Part {
  const Workload* workload = nullptr;
  double intensity = 1;
};

/// Each unit of a mix needs two warps on every scheduler to saturate its pipe.
inline constexpr int max_units_in_mix = 4;

const std::vector<Workload>& workloads();

/// CSV with the columns workload, kind, sizes (separated by `;`) and description.
std::string workloads_csv();

}  // namespace wattbridge::stress
