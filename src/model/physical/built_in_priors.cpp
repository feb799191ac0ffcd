// Written by bench/fit_prior.py from public measurements, whose authors and licences are in NOTICE.

#include "model/physical/transfer.hpp"

namespace wattbridge::physical {

std::span<const SourcePrior> built_in_priors() {
  // clang-format off
  static const std::vector<SourcePrior> priors = {
    // spec/a100
    {{"A100 SXM4 80GB", 108, 19.5, 2039, 1275, 7, 500},
     {{"awake", -0.10}, {"awake:core", -0.52}, {"board", -0.18}, {"clock_tree", -0.48},
      {"dram_active", -0.53}, {"dram_active:controller", -0.25}, {"dram_active:onset", -0.02},
      {"fp32_active", -0.30}, {"fp32_active:onset", 0.69}, {"fp64_active", 1.17},
      {"fp64_active:onset", 0.39}, {"gpu_util", -0.12}, {"gr_active", -0.45},
      {"leakage", -0.07}, {"mem_util", -1.01}, {"mem_util:controller", -0.74},
      {"mem_util:onset", -1.01}, {"memory_idle", -0.18}, {"pcie_rx_bytes", 0.96},
      {"pcie_tx_bytes", -0.52}, {"sm_active", 0.29}, {"sm_occupancy", 0.49},
      {"sm_occupancy:onset", 0.26}, {"tensor_active", 0.59}, {"tensor_active:onset", 0.43},
      {"voltage:0", 0.03}, {"voltage:1", 0.01}, {"voltage:2", -0.84}, {"voltage:3", 0.07},
      {"voltage:4", 0.33}, {"voltage:5", 0.41}},
     {"gr_active", "sm_active", "sm_occupancy", "tensor_active", "dram_active", "fp64_active",
      "fp32_active", "pcie_tx_bytes", "pcie_rx_bytes", "gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/v100
    {{"Tesla V100 PCIe", 80, 15.7, 900, 1246, 12, 250},
     {{"awake", -0.35}, {"awake:core", -0.66}, {"board", -0.53}, {"clock_tree", -0.28},
      {"dram_active", -1.64}, {"dram_active:controller", -1.40}, {"dram_active:onset", -1.71},
      {"fp32_active", 0.38}, {"fp32_active:onset", 0.55}, {"fp64_active", 0.93},
      {"fp64_active:onset", 0.39}, {"gpu_util", -0.06}, {"gr_active", -0.06},
      {"leakage", -0.27}, {"mem_util", -0.32}, {"mem_util:controller", -0.18},
      {"mem_util:onset", -0.28}, {"memory_idle", -0.48}, {"pcie_rx_bytes", -0.70},
      {"pcie_tx_bytes", -0.64}, {"voltage:0", 1.10}, {"voltage:1", 0.72}, {"voltage:2", -0.62},
      {"voltage:3", -0.90}, {"voltage:4", -0.15}, {"voltage:5", -0.19}},
     {"gr_active", "dram_active", "fp64_active", "fp32_active", "pcie_tx_bytes",
      "pcie_rx_bytes", "gpu_util", "mem_util", "sm_clock_mhz"}},
    // micro/titanv
    {{"TITAN V", 80, 14.9, 651, 1200, 12, 250},
     {{"awake", -0.59}, {"awake:core", 0.09}, {"board", -0.40}, {"branch_active", -0.16},
      {"branch_active:onset", -0.43}, {"clock_tree", -0.31}, {"dram_active", -1.50},
      {"dram_active:controller", -1.17}, {"dram_active:onset", -2.05}, {"fp32_active", -1.24},
      {"fp32_active:onset", -1.10}, {"fp64_active", -0.81}, {"fp64_active:onset", -0.89},
      {"int_active", -0.09}, {"int_active:onset", 0.61}, {"l2_active", -0.61},
      {"l2_active:onset", -0.25}, {"leakage", 0.64}, {"memory_idle", -0.33},
      {"sfu_active", 0.67}, {"sfu_active:onset", 0.66}, {"shared_active", 0.20},
      {"shared_active:onset", 0.00}, {"voltage:0", 2.42}, {"voltage:1", -0.60},
      {"voltage:2", -1.34}, {"voltage:3", -1.19}, {"voltage:4", -1.29}, {"voltage:5", -0.77}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // micro/titanx
    {{"GeForce GTX TITAN X", 24, 6.7, 337, 1000, 28, 250},
     {{"awake", -0.61}, {"awake:core", -0.63}, {"board", -0.22}, {"branch_active", -0.48},
      {"branch_active:onset", -0.55}, {"clock_tree", 0.13}, {"dram_active", -0.34},
      {"dram_active:controller", -0.90}, {"dram_active:onset", -0.33}, {"fp32_active", 0.01},
      {"fp32_active:onset", -0.43}, {"fp64_active", -0.66}, {"fp64_active:onset", -0.53},
      {"int_active", 0.49}, {"int_active:onset", -0.11}, {"l2_active", 0.32},
      {"l2_active:onset", -0.32}, {"leakage", 0.17}, {"memory_idle", 1.52},
      {"sfu_active", 0.07}, {"sfu_active:onset", 0.03}, {"shared_active", 0.26},
      {"shared_active:onset", 0.21}, {"voltage:0", 0.37}, {"voltage:1", 0.72},
      {"voltage:2", 1.16}, {"voltage:3", -0.89}, {"voltage:4", -0.99}, {"voltage:5", -0.41}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // micro/titanxp
    {{"TITAN Xp", 30, 12.1, 548, 1405, 16, 250},
     {{"awake", -1.40}, {"awake:core", -1.25}, {"board", -0.93}, {"branch_active", 0.37},
      {"branch_active:onset", 0.26}, {"clock_tree", 0.52}, {"dram_active", -0.31},
      {"dram_active:controller", -1.22}, {"dram_active:onset", -1.37}, {"fp32_active", 0.35},
      {"fp32_active:onset", -0.34}, {"fp64_active", -0.19}, {"fp64_active:onset", -0.50},
      {"int_active", 0.71}, {"int_active:onset", 0.06}, {"l2_active", 1.05},
      {"l2_active:onset", 0.40}, {"leakage", -0.00}, {"memory_idle", 1.29},
      {"sfu_active", 1.11}, {"sfu_active:onset", 1.39}, {"shared_active", 0.53},
      {"shared_active:onset", 1.29}, {"voltage:0", 0.03}, {"voltage:1", 0.07},
      {"voltage:2", 0.22}, {"voltage:3", 0.52}, {"voltage:4", 0.51}, {"voltage:5", 0.09}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // llm/a100
    {{"A100 80GB PCIe", 108, 19.5, 1935, 1065, 7, 300},
     {{"awake", -0.54}, {"awake:core", -0.71}, {"board", -0.20}, {"clock_tree", -0.18},
      {"fp32_active", 0.03}, {"fp32_active:onset", -0.13}, {"gpu_util", 2.51},
      {"leakage", -0.18}, {"memory_idle", -0.19}, {"tensor_active", -0.25},
      {"tensor_active:onset", -0.40}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/l4
    {{"L4", 58, 30.3, 300, 795, 5, 72},
     {{"awake", -0.74}, {"awake:core", -1.03}, {"board", 1.21}, {"clock_tree", 1.07},
      {"fp32_active", -0.26}, {"fp32_active:onset", -0.29}, {"gpu_util", 1.00},
      {"leakage", 1.07}, {"memory_idle", 1.11}, {"tensor_active", -0.51},
      {"tensor_active:onset", -0.83}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/l40
    {{"L40", 142, 90.5, 864, 735, 5, 300},
     {{"awake", -0.76}, {"awake:core", -1.04}, {"board", 0.66}, {"clock_tree", 0.60},
      {"fp32_active", 0.14}, {"fp32_active:onset", -0.40}, {"gpu_util", 1.13},
      {"leakage", 0.60}, {"memory_idle", 0.62}, {"tensor_active", -0.33},
      {"tensor_active:onset", -0.69}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/mi210
    {{"Instinct MI210", 104, 22.6, 1638, 1000, 6, 300},
     {{"awake", -0.66}, {"awake:core", -0.82}, {"board", -0.36}, {"clock_tree", -0.33},
      {"fp32_active", 0.53}, {"fp32_active:onset", -0.26}, {"gpu_util", 0.01},
      {"leakage", -0.33}, {"memory_idle", -0.34}, {"tensor_active", 0.24},
      {"tensor_active:onset", -0.23}},
     {"tensor_active", "fp32_active", "gpu_util"}},
  };
  // clang-format on
  return priors;
}

}  // namespace wattbridge::physical
