#include "fakes/simulated_load.hpp"

#include <map>

namespace wattbridge::fake {
namespace {

using sim::Kernel;
using stress::Id;

const Kernel& fullest(Id id) {
  // clang-format off
  static const std::map<Id, Kernel> kernels = {
      {Id::fp32, {.fp32 = 0.95, .toggle = 0.8}},
      {Id::fp64, {.fp64 = 0.97, .toggle = 0.8}},
      {Id::fp16, {.fp16 = 0.93, .toggle = 0.7}},
      {Id::integer, {.integer = 0.9, .toggle = 0.9}},
      {Id::sfu, {.sfu = 0.95, .toggle = 0.8}},
      {Id::tensor, {.tensor = 0.62, .toggle = 0.6}},
      {Id::shared, {.integer = 0.2, .shared = 0.95, .toggle = 0.9}},
      {Id::l2, {.integer = 0.1, .l2 = 0.9, .toggle = 0.9}},
      {Id::dram, {.integer = 0.04, .dram = 0.88, .toggle = 0.9, .locality = 0.9}},
      {Id::pcie_in, {.pcie_rx = 0.9}},
      {Id::pcie_out, {.pcie_tx = 0.9}},
      {Id::nvlink, {.nvlink = 0.9}},
      {Id::stencil2d, {.fp32 = 0.15, .integer = 0.3, .l2 = 0.25, .dram = 0.7, .occupancy = 0.85, .locality = 0.9}},
      {Id::stencil3d, {.fp64 = 0.12, .integer = 0.35, .l2 = 0.35, .dram = 0.6, .occupancy = 0.8}},
      {Id::bfs, {.integer = 0.12, .l2 = 0.2, .dram = 0.25, .occupancy = 0.6, .toggle = 0.2, .locality = 0.2}},
      {Id::spmv, {.fp64 = 0.04, .integer = 0.08, .l2 = 0.35, .dram = 0.55, .occupancy = 0.8, .locality = 0.4}},
      {Id::gemv, {.fp32 = 0.06, .integer = 0.1, .shared = 0.05, .dram = 0.8, .occupancy = 0.9, .locality = 0.9}},
      {Id::matmul, {.fp32 = 0.5, .integer = 0.1, .shared = 0.6, .l2 = 0.15, .dram = 0.05, .toggle = 0.7}},
      {Id::nbody, {.fp32 = 0.7, .integer = 0.03, .sfu = 0.4, .shared = 0.2, .occupancy = 0.4, .toggle = 0.7}},
      {Id::convolution, {.fp32 = 0.25, .integer = 0.3, .l2 = 0.3, .dram = 0.04}},
      {Id::attention, {.fp32 = 0.45, .integer = 0.04, .sfu = 0.05, .shared = 0.5, .dram = 0.02, .occupancy = 0.15}},
      {Id::cublas_fp32, {.fp32 = 0.85, .shared = 0.3, .l2 = 0.2, .dram = 0.1, .occupancy = 0.25, .toggle = 0.7}},
      {Id::cublas_fp64, {.fp64 = 0.9, .shared = 0.3, .l2 = 0.2, .dram = 0.15, .occupancy = 0.2, .toggle = 0.7}},
      {Id::cublas_fp16, {.tensor = 0.9, .shared = 0.4, .l2 = 0.35, .dram = 0.25, .occupancy = 0.15}},
  };
  // clang-format on
  return kernels.at(id);
}

}  // namespace

Kernel kernel_of(const stress::Options& options) {
  const stress::Workload& first = *options.parts.at(0).workload;
  Kernel mix = fullest(first.id);
  for (const auto unit : {&Kernel::fp32, &Kernel::fp64, &Kernel::fp16, &Kernel::tensor,
                          &Kernel::integer, &Kernel::sfu, &Kernel::shared, &Kernel::l2,
                          &Kernel::dram, &Kernel::pcie_tx, &Kernel::pcie_rx, &Kernel::nvlink}) {
    mix.*unit = 0;
    for (const stress::Part& part : options.parts) {
      mix.*unit += fullest(part.workload->id).*unit * part.intensity;
    }
  }
  mix.duty = options.duty;
  mix.sm_share = options.sm_share;
  if (first.kind == stress::Kind::application) {
    // Small problems leave SMs empty.
    const double size = options.size != 0 ? options.size : first.sizes.front();
    mix.sm_share = size / (size + 0.25 * first.sizes.front());
  }
  return mix;
}

}  // namespace wattbridge::fake
