#include "sim/execution.hpp"

#include <algorithm>
#include <cmath>

namespace wattbridge::sim {
namespace {

constexpr double best_efficiency = 0.98;

/// A maximum with a round corner, since compute and memory never overlap perfectly.
double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

}  // namespace

Counters execute(const Kernel& kernel, double clock_share) {
  const double core = std::max({kernel.fp32, kernel.fp64, kernel.fp16, kernel.tensor,
                                kernel.integer, kernel.sfu, kernel.shared, kernel.l2});
  const double outside = std::max({kernel.dram, kernel.pcie_tx, kernel.pcie_rx, kernel.nvlink});
  Counters counters;
  if (core <= 0 && outside <= 0) return counters;

  const double slowdown = overlapped(core / clock_share, outside) / overlapped(core, outside);
  const double time =
      std::max({slowdown, core / clock_share / best_efficiency, outside / best_efficiency});
  const double per_second = kernel.duty * kernel.sm_share / time;
  const double per_cycle = per_second / clock_share;
  const bool copy_only = core <= 0 && kernel.dram <= 0;
  const double running = copy_only ? 0 : kernel.duty;

  counters.gr_active = running;
  counters.gpu_util = 100 * running;
  counters.sm_active = running * kernel.sm_share * 0.99;
  counters.sm_occupancy = counters.sm_active * kernel.occupancy;
  counters.fp32_active = kernel.fp32 * per_cycle;
  counters.fp64_active = kernel.fp64 * per_cycle;
  counters.fp16_active = kernel.fp16 * per_cycle;
  counters.tensor_active = kernel.tensor * per_cycle;
  counters.int_active = kernel.integer * per_cycle;
  counters.sfu_active = kernel.sfu * per_cycle;
  counters.shared_active = kernel.shared * per_cycle;
  counters.branch_active = 0.3 * counters.int_active;
  counters.dram_active = kernel.dram * per_second;
  counters.l2_active = std::min(1.0, kernel.l2 * per_cycle + 0.3 * counters.dram_active);
  counters.mem_util = 100 * std::min(kernel.duty, 1.1 * std::pow(counters.dram_active, 0.8));
  counters.pcie_tx_bytes = kernel.pcie_tx * per_second * pcie_bytes_per_second;
  counters.pcie_rx_bytes = kernel.pcie_rx * per_second * pcie_bytes_per_second;
  counters.nvlink_tx_bytes = kernel.nvlink * per_second * nvlink_bytes_per_second;
  counters.nvlink_rx_bytes = counters.nvlink_tx_bytes;
  counters.fb_used_mib = kernel.memory_mib;
  return counters;
}

}  // namespace wattbridge::sim
