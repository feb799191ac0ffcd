// Written by bench/fit_prior.py from public measurements, whose authors and licences are in NOTICE.

#include "model/physical/transfer.hpp"

namespace wattbridge::physical {

std::span<const SourcePrior> built_in_priors() {
  // clang-format off
  static const std::vector<SourcePrior> priors = {
    // spec/a100
    {{"A100 SXM4 80GB", 108, 19.5, 2039, 1275, 7, 500},
     {{"awake", -0.16}, {"awake:core", -0.82}, {"board", -0.19}, {"clock_tree", -0.59},
      {"dram_active", -0.43}, {"dram_active:controller", -0.16}, {"dram_active:onset", -0.10},
      {"fp32_active", -0.47}, {"fp32_active:onset", 0.78}, {"fp64_active", 1.36},
      {"fp64_active:onset", 0.15}, {"gpu_util", -0.32}, {"gr_active", -0.57}, {"leakage", 0.12},
      {"mem_util", -0.98}, {"mem_util:controller", -0.63}, {"mem_util:onset", -1.15},
      {"memory_idle", -0.18}, {"pcie_rx_bytes", 0.84}, {"pcie_tx_bytes", -0.65},
      {"sm_active", 0.37}, {"sm_occupancy", 0.64}, {"sm_occupancy:onset", 0.04},
      {"tensor_active", 0.64}, {"tensor_active:onset", 0.36}, {"voltage:0", 0.07},
      {"voltage:1", 0.03}, {"voltage:2", -0.94}, {"voltage:3", 0.04}, {"voltage:4", 0.31},
      {"voltage:5", 0.40}},
     {"gr_active", "sm_active", "sm_occupancy", "tensor_active", "dram_active", "fp64_active",
      "fp32_active", "pcie_tx_bytes", "pcie_rx_bytes", "gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/a100, as nvidia-smi sees it
    {{"A100 SXM4 80GB", 108, 19.5, 2039, 1275, 7, 500},
     {{"awake", -0.71}, {"awake:core", -0.64}, {"board", 0.07}, {"clock_tree", -0.18},
      {"gpu_util", 1.26}, {"leakage", -0.04}, {"mem_util", -0.50},
      {"mem_util:controller", -0.33}, {"mem_util:onset", -1.04}, {"memory_idle", 0.04},
      {"voltage:0", -0.05}, {"voltage:1", -0.09}, {"voltage:2", -0.36}, {"voltage:3", -0.02},
      {"voltage:4", 0.28}, {"voltage:5", 0.34}},
     {"gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/v100
    {{"Tesla V100 PCIe", 80, 15.7, 900, 1246, 12, 250},
     {{"awake", -0.12}, {"awake:core", -0.77}, {"board", -0.52}, {"clock_tree", -0.23},
      {"dram_active", -1.68}, {"dram_active:controller", -1.33}, {"dram_active:onset", -1.79},
      {"fp32_active", 0.62}, {"fp32_active:onset", 0.17}, {"fp64_active", 0.90},
      {"fp64_active:onset", 0.44}, {"gpu_util", -0.09}, {"gr_active", -0.10},
      {"leakage", -0.09}, {"mem_util", -0.20}, {"mem_util:controller", 0.07},
      {"mem_util:onset", -0.38}, {"memory_idle", -0.46}, {"pcie_rx_bytes", -0.88},
      {"pcie_tx_bytes", -0.79}, {"voltage:0", 1.32}, {"voltage:1", 0.85}, {"voltage:2", -0.60},
      {"voltage:3", -0.87}, {"voltage:4", -0.12}, {"voltage:5", -0.15}},
     {"gr_active", "dram_active", "fp64_active", "fp32_active", "pcie_tx_bytes",
      "pcie_rx_bytes", "gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/v100, as nvidia-smi sees it
    {{"Tesla V100 PCIe", 80, 15.7, 900, 1246, 12, 250},
     {{"awake", -0.97}, {"awake:core", -1.10}, {"board", -0.30}, {"clock_tree", 0.25},
      {"gpu_util", 1.05}, {"leakage", -0.15}, {"mem_util", -0.52},
      {"mem_util:controller", -0.65}, {"mem_util:onset", -1.49}, {"memory_idle", -0.25},
      {"voltage:0", 0.14}, {"voltage:1", -0.00}, {"voltage:2", -0.48}, {"voltage:3", -0.68},
      {"voltage:4", -0.07}, {"voltage:5", -0.18}},
     {"gpu_util", "mem_util", "sm_clock_mhz"}},
    // micro/titanv
    {{"TITAN V", 80, 14.9, 651, 1200, 12, 250},
     {{"awake", -0.78}, {"awake:core", 0.02}, {"board", -0.45}, {"branch_active", 0.03},
      {"branch_active:onset", -0.46}, {"clock_tree", -0.50}, {"dram_active", -1.50},
      {"dram_active:controller", -0.92}, {"dram_active:onset", -2.21}, {"fp32_active", -1.20},
      {"fp32_active:onset", -1.04}, {"fp64_active", -0.69}, {"fp64_active:onset", -0.88},
      {"int_active", -0.08}, {"int_active:onset", 0.68}, {"l2_active", -0.62},
      {"l2_active:onset", -0.09}, {"leakage", 0.76}, {"memory_idle", -0.38},
      {"sfu_active", 0.72}, {"sfu_active:onset", 0.59}, {"shared_active", 0.32},
      {"shared_active:onset", -0.05}, {"voltage:0", 2.36}, {"voltage:1", -0.59},
      {"voltage:2", -1.33}, {"voltage:3", -1.22}, {"voltage:4", -1.28}, {"voltage:5", -0.74}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // micro/titanx
    {{"GeForce GTX TITAN X", 24, 6.7, 337, 1000, 28, 250},
     {{"awake", -0.80}, {"awake:core", -0.74}, {"board", -0.36}, {"branch_active", -0.55},
      {"branch_active:onset", -0.68}, {"clock_tree", 0.19}, {"dram_active", -0.23},
      {"dram_active:controller", -1.30}, {"dram_active:onset", -0.40}, {"fp32_active", 0.15},
      {"fp32_active:onset", -0.68}, {"fp64_active", -0.63}, {"fp64_active:onset", -0.47},
      {"int_active", 0.62}, {"int_active:onset", -0.45}, {"l2_active", 0.46},
      {"l2_active:onset", -0.66}, {"leakage", 0.25}, {"memory_idle", 1.53},
      {"sfu_active", 0.17}, {"sfu_active:onset", 0.02}, {"shared_active", 0.33},
      {"shared_active:onset", 0.23}, {"voltage:0", 0.34}, {"voltage:1", 0.67},
      {"voltage:2", 1.06}, {"voltage:3", -0.97}, {"voltage:4", -1.06}, {"voltage:5", -0.49}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // micro/titanxp
    {{"TITAN Xp", 30, 12.1, 548, 1405, 16, 250},
     {{"awake", -1.50}, {"awake:core", -1.31}, {"board", -1.23}, {"branch_active", 0.60},
      {"branch_active:onset", 0.37}, {"clock_tree", 0.57}, {"dram_active", -0.26},
      {"dram_active:controller", -1.44}, {"dram_active:onset", -1.66}, {"fp32_active", 0.41},
      {"fp32_active:onset", -0.49}, {"fp64_active", -0.13}, {"fp64_active:onset", -0.58},
      {"int_active", 0.76}, {"int_active:onset", -0.15}, {"l2_active", 1.07},
      {"l2_active:onset", 0.41}, {"leakage", -0.11}, {"memory_idle", 1.34},
      {"sfu_active", 1.10}, {"sfu_active:onset", 1.39}, {"shared_active", 0.48},
      {"shared_active:onset", 1.35}, {"voltage:0", -0.09}, {"voltage:1", 0.01},
      {"voltage:2", 0.21}, {"voltage:3", 0.51}, {"voltage:4", 0.51}, {"voltage:5", 0.11}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // llm/a100
    {{"A100 80GB PCIe", 108, 19.5, 1935, 1065, 7, 300},
     {{"awake", -0.61}, {"awake:core", -0.86}, {"board", -0.23}, {"clock_tree", -0.20},
      {"fp32_active", 0.05}, {"fp32_active:onset", -0.21}, {"gpu_util", 2.53},
      {"leakage", -0.20}, {"memory_idle", -0.21}, {"tensor_active", -0.28},
      {"tensor_active:onset", -0.50}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/l4
    {{"L4", 58, 30.3, 300, 795, 5, 72},
     {{"awake", -0.73}, {"awake:core", -1.17}, {"board", 1.22}, {"clock_tree", 0.98},
      {"fp32_active", -0.26}, {"fp32_active:onset", -0.31}, {"gpu_util", 1.09},
      {"leakage", 0.98}, {"memory_idle", 1.05}, {"tensor_active", -0.39},
      {"tensor_active:onset", -0.89}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/l40
    {{"L40", 142, 90.5, 864, 735, 5, 300},
     {{"awake", 0.03}, {"awake:core", -0.12}, {"board", -0.47}, {"clock_tree", -0.41},
      {"fp32_active", 0.29}, {"fp32_active:onset", 0.36}, {"gpu_util", 2.44},
      {"leakage", -0.41}, {"memory_idle", -0.43}, {"tensor_active", -0.07},
      {"tensor_active:onset", -0.25}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/mi210
    {{"Instinct MI210", 104, 22.6, 1638, 1000, 6, 300},
     {{"awake", -0.78}, {"awake:core", -1.02}, {"board", -0.37}, {"clock_tree", -0.32},
      {"fp32_active", 0.66}, {"fp32_active:onset", -0.57}, {"gpu_util", -0.01},
      {"leakage", -0.32}, {"memory_idle", -0.34}, {"tensor_active", 0.55},
      {"tensor_active:onset", -0.46}},
     {"tensor_active", "fp32_active", "gpu_util"}},
  };
  // clang-format on
  return priors;
}

}  // namespace wattbridge::physical
