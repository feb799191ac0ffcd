#pragma once

#include "sim/counters.hpp"
#include "sim/kernel.hpp"

namespace wattbridge::sim {

inline constexpr double pcie_bytes_per_second = 13e9;
inline constexpr double nvlink_bytes_per_second = 100e9;

/// The activity counters of `kernel` at a share of the top clock, from a roofline: a slower clock
/// starves memory under a compute-bound kernel, and fills the pipes under a memory-bound one.
Counters execute(const Kernel& kernel, double clock_share);

}  // namespace wattbridge::sim
