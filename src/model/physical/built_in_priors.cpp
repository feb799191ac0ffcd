// Written by bench/fit_prior.py from public measurements, whose authors and licences are in NOTICE.

#include "model/physical/transfer.hpp"

namespace wattbridge::physical {

std::span<const SourcePrior> built_in_priors() {
  // clang-format off
  static const std::vector<SourcePrior> priors = {
    // spec/a100
    {{"A100 SXM4 80GB", 108, 19.5, 2039, 1275, 7, 500},
     {{"awake", -0.20}, {"awake:core", -1.09}, {"board", -0.01}, {"clock_tree", -0.48},
      {"dram_active", -0.41}, {"dram_active:controller", -0.21}, {"dram_active:onset", -0.10},
      {"fp32_active", -0.85}, {"fp32_active:onset", 0.37}, {"fp64_active", 0.94},
      {"fp64_active:onset", -0.20}, {"gpu_util", -0.65}, {"gr_active", -0.92},
      {"leakage", 0.35}, {"mem_util", -1.00}, {"mem_util:controller", -0.71},
      {"mem_util:onset", -1.17}, {"memory_idle", -0.02}, {"pcie_rx_bytes", 0.83},
      {"pcie_tx_bytes", -0.75}, {"sm_active", -0.02}, {"sm_occupancy", 0.22},
      {"sm_occupancy:onset", -0.33}, {"tensor_active", 0.21}, {"tensor_active:onset", 0.03},
      {"voltage:0", 0.05}, {"voltage:1", 0.20}, {"voltage:2", -0.71}, {"voltage:3", 0.02},
      {"voltage:4", 0.43}, {"voltage:5", 0.50}},
     {"gr_active", "sm_active", "sm_occupancy", "tensor_active", "dram_active", "fp64_active",
      "fp32_active", "pcie_tx_bytes", "pcie_rx_bytes", "gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/a100, as nvidia-smi sees it
    {{"A100 SXM4 80GB", 108, 19.5, 2039, 1275, 7, 500},
     {{"awake", -0.78}, {"awake:core", -0.82}, {"board", 0.25}, {"clock_tree", -0.08},
      {"gpu_util", 0.87}, {"leakage", 0.10}, {"mem_util", -0.51},
      {"mem_util:controller", -0.38}, {"mem_util:onset", -1.05}, {"memory_idle", 0.21},
      {"voltage:0", -0.05}, {"voltage:1", -0.06}, {"voltage:2", -0.25}, {"voltage:3", -0.03},
      {"voltage:4", 0.38}, {"voltage:5", 0.44}},
     {"gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/v100
    {{"Tesla V100 PCIe", 80, 15.7, 900, 1246, 12, 250},
     {{"awake", -0.16}, {"awake:core", -0.77}, {"board", -0.35}, {"clock_tree", -0.23},
      {"dram_active", -1.69}, {"dram_active:controller", -1.33}, {"dram_active:onset", -1.78},
      {"fp32_active", 0.64}, {"fp32_active:onset", 0.20}, {"fp64_active", 0.89},
      {"fp64_active:onset", 0.46}, {"gpu_util", -0.09}, {"gr_active", -0.07},
      {"leakage", -0.08}, {"mem_util", -0.21}, {"mem_util:controller", 0.06},
      {"mem_util:onset", -0.38}, {"memory_idle", -0.33}, {"pcie_rx_bytes", -0.87},
      {"pcie_tx_bytes", -0.79}, {"voltage:0", 1.33}, {"voltage:1", 1.11}, {"voltage:2", -0.25},
      {"voltage:3", -0.74}, {"voltage:4", 0.00}, {"voltage:5", -0.05}},
     {"gr_active", "dram_active", "fp64_active", "fp32_active", "pcie_tx_bytes",
      "pcie_rx_bytes", "gpu_util", "mem_util", "sm_clock_mhz"}},
    // spec/v100, as nvidia-smi sees it
    {{"Tesla V100 PCIe", 80, 15.7, 900, 1246, 12, 250},
     {{"awake", -0.96}, {"awake:core", -1.10}, {"board", -0.18}, {"clock_tree", 0.23},
      {"gpu_util", 1.06}, {"leakage", -0.11}, {"mem_util", -0.53},
      {"mem_util:controller", -0.64}, {"mem_util:onset", -1.48}, {"memory_idle", -0.16},
      {"voltage:0", 0.09}, {"voltage:1", -0.01}, {"voltage:2", -0.35}, {"voltage:3", -0.60},
      {"voltage:4", 0.01}, {"voltage:5", -0.10}},
     {"gpu_util", "mem_util", "sm_clock_mhz"}},
    // micro/titanv
    {{"TITAN V", 80, 14.9, 651, 1200, 12, 250},
     {{"awake", -0.94}, {"awake:core", 0.03}, {"board", -0.10}, {"branch_active", 0.03},
      {"branch_active:onset", -0.48}, {"clock_tree", -0.51}, {"dram_active", -1.49},
      {"dram_active:controller", -0.93}, {"dram_active:onset", -2.28}, {"fp32_active", -1.20},
      {"fp32_active:onset", -1.04}, {"fp64_active", -1.02}, {"fp64_active:onset", -1.13},
      {"int_active", -0.09}, {"int_active:onset", 0.70}, {"l2_active", -0.63},
      {"l2_active:onset", -0.08}, {"leakage", 0.93}, {"memory_idle", -0.05},
      {"sfu_active", 0.71}, {"sfu_active:onset", 0.57}, {"shared_active", 0.32},
      {"shared_active:onset", -0.06}, {"voltage:0", 2.44}, {"voltage:1", -0.34},
      {"voltage:2", -1.03}, {"voltage:3", -1.10}, {"voltage:4", -1.19}, {"voltage:5", -0.68}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // micro/titanx
    {{"GeForce GTX TITAN X", 24, 6.7, 337, 1000, 28, 250},
     {{"awake", -0.84}, {"awake:core", -0.75}, {"board", -0.24}, {"branch_active", -0.64},
      {"branch_active:onset", -0.77}, {"clock_tree", 0.22}, {"dram_active", -0.24},
      {"dram_active:controller", -1.29}, {"dram_active:onset", -0.41}, {"fp32_active", 0.01},
      {"fp32_active:onset", -0.79}, {"fp64_active", 0.17}, {"fp64_active:onset", 0.09},
      {"int_active", 0.48}, {"int_active:onset", -0.59}, {"l2_active", 0.32},
      {"l2_active:onset", -0.76}, {"leakage", 0.23}, {"memory_idle", 0.17},
      {"sfu_active", 0.12}, {"sfu_active:onset", -0.04}, {"shared_active", 0.18},
      {"shared_active:onset", 0.12}, {"voltage:0", 0.46}, {"voltage:1", 0.89},
      {"voltage:2", 1.45}, {"voltage:3", -0.83}, {"voltage:4", -0.99}, {"voltage:5", -0.49}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // micro/titanxp
    {{"TITAN Xp", 30, 12.1, 548, 1405, 16, 250},
     {{"awake", -0.78}, {"awake:core", -1.20}, {"board", -0.70}, {"branch_active", 0.48},
      {"branch_active:onset", 0.32}, {"clock_tree", -0.73}, {"dram_active", -0.27},
      {"dram_active:controller", -1.30}, {"dram_active:onset", -1.51}, {"fp32_active", 0.34},
      {"fp32_active:onset", -0.53}, {"fp64_active", 0.82}, {"fp64_active:onset", 0.10},
      {"int_active", 0.69}, {"int_active:onset", -0.20}, {"l2_active", 1.03},
      {"l2_active:onset", 0.22}, {"leakage", 0.97}, {"memory_idle", 0.73}, {"sfu_active", 1.16},
      {"sfu_active:onset", 1.30}, {"shared_active", 0.44}, {"shared_active:onset", 1.26},
      {"voltage:0", -0.62}, {"voltage:1", -0.02}, {"voltage:2", 0.89}, {"voltage:3", 0.70},
      {"voltage:4", 0.44}, {"voltage:5", 0.11}},
     {"dram_active", "fp64_active", "fp32_active", "sm_clock_mhz", "mem_clock_mhz",
      "int_active", "sfu_active", "branch_active", "l2_active", "shared_active"}},
    // llm/a100
    {{"A100 80GB PCIe", 108, 19.5, 1935, 1065, 7, 300},
     {{"awake", -0.72}, {"awake:core", -1.02}, {"board", -0.43}, {"clock_tree", -0.39},
      {"fp32_active", -0.05}, {"fp32_active:onset", -0.33}, {"gpu_util", 2.36},
      {"leakage", -0.37}, {"memory_idle", -0.44}, {"tensor_active", -0.40},
      {"tensor_active:onset", -0.64}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/a100, as nvidia-smi sees it
    {{"A100 80GB PCIe", 108, 19.5, 1935, 1065, 7, 300},
     {{"board", -0.45}, {"clock_tree", -0.40}, {"gpu_util", 0.86}, {"leakage", -0.38},
      {"memory_idle", -0.46}},
     {"gpu_util"}},
    // llm/l4
    {{"L4", 58, 30.3, 300, 795, 5, 72},
     {{"awake", -0.61}, {"awake:core", -0.88}, {"board", 0.07}, {"clock_tree", 0.13},
      {"fp32_active", -0.05}, {"fp32_active:onset", -0.04}, {"gpu_util", 1.70},
      {"leakage", 0.15}, {"memory_idle", 0.88}, {"tensor_active", 0.13},
      {"tensor_active:onset", -0.48}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/l4, as nvidia-smi sees it
    {{"L4", 58, 30.3, 300, 795, 5, 72},
     {{"board", 0.11}, {"clock_tree", 0.10}, {"gpu_util", 0.81}, {"leakage", 0.10},
      {"memory_idle", 0.15}},
     {"gpu_util"}},
    // llm/l40
    {{"L40", 142, 90.5, 864, 735, 5, 300},
     {{"awake", -0.60}, {"awake:core", -0.88}, {"board", 0.52}, {"clock_tree", 0.48},
      {"fp32_active", 0.70}, {"fp32_active:onset", -0.10}, {"gpu_util", 1.21},
      {"leakage", 0.47}, {"memory_idle", 0.81}, {"tensor_active", 0.51},
      {"tensor_active:onset", -0.30}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // llm/l40, as nvidia-smi sees it
    {{"L40", 142, 90.5, 864, 735, 5, 300},
     {{"board", 0.59}, {"clock_tree", 0.40}, {"gpu_util", 0.76}, {"leakage", 0.37},
      {"memory_idle", -0.18}},
     {"gpu_util"}},
    // llm/mi210
    {{"Instinct MI210", 104, 22.6, 1638, 1000, 6, 300},
     {{"awake", -0.83}, {"awake:core", -1.10}, {"board", -0.40}, {"clock_tree", -0.36},
      {"fp32_active", 0.53}, {"fp32_active:onset", -0.68}, {"gpu_util", -0.12},
      {"leakage", -0.34}, {"memory_idle", -0.38}, {"tensor_active", 0.43},
      {"tensor_active:onset", -0.57}},
     {"tensor_active", "fp32_active", "gpu_util"}},
    // smi/a100
    {{"NVIDIA A100-PCIE-40GB", 108, 19.5, 1555, 765, 7, 250},
     {{"awake", -0.14}, {"awake:core", -0.25}, {"board", -0.79}, {"clock_tree", -0.71},
      {"gpu_util", 1.23}, {"leakage", -0.68}, {"mem_util", 0.46}, {"mem_util:controller", 0.23},
      {"mem_util:onset", -0.19}, {"memory_idle", -0.79}},
     {"gpu_util", "mem_util"}},
    // smi/mi300x
    {{"AMD Instinct MI300X", 304, 163.4, 5300, 1000, 5, 750},
     {{"board", 0.34}, {"clock_tree", 0.31}, {"gpu_util", 0.40}, {"leakage", 0.29},
      {"memory_idle", 0.37}},
     {"gpu_util"}},
  };
  // clang-format on
  return priors;
}

}  // namespace wattbridge::physical
