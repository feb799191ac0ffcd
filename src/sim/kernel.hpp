#pragma once

namespace wattbridge::sim {

/// Simulated work. The default is an idle GPU.
struct Kernel {
  // How busy it keeps each unit at the top clock, from 0 to 1. Asking for more than 1 makes that
  // unit the bottleneck, which slows the others.
  double fp32 = 0;
  double fp64 = 0;
  double fp16 = 0;
  double tensor = 0;
  double integer = 0;
  double sfu = 0;
  double shared = 0;
  double l2 = 0;
  double dram = 0;
  double pcie_tx = 0;
  double pcie_rx = 0;
  double nvlink = 0;

  double occupancy = 0.5;
  double sm_share = 1;  ///< The share of SMs that its grid fills.
  double duty = 1;      ///< The share of time that it runs.
  double memory_mib = 512;

  // No counter shows these two, so they bound the accuracy of any model.
  double toggle = 0.5;    ///< From 0 for all-zero operands to 1 for random bits.
  double locality = 0.7;  ///< The share of DRAM accesses that hit an open row.
};

}  // namespace wattbridge::sim
