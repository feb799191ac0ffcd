#include "sim/silicon.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sim/execution.hpp"

namespace wattbridge::sim {
namespace {

constexpr double ambient_c = 28;
constexpr double rise_at_tdp_c = 48;
constexpr double leakage_doubles_every_c = 32;
constexpr int settling_steps = 6;

/// A passively cooled part has far more silicon than its limit can feed, and so throttles.
double full_load_w(const Gpu& gpu) {
  const double by_size = 17 * gpu.fp32_tflops * std::pow(gpu.process_nm / 12, 1.1);
  return std::clamp(by_size, gpu.tdp_w, 1.5 * gpu.tdp_w);
}

}  // namespace

Silicon::Silicon(const Gpu& gpu) : tdp_w_(gpu.tdp_w) {
  Random random(static_cast<std::uint64_t>(gpu.sm_count * 1e4 + gpu.bandwidth_gbs));
  const auto about = [&](double watts) { return watts * std::exp(0.15 * random.normal()); };
  const double load = full_load_w(gpu);
  const double fp64_share = gpu.fp64_tflops.value_or(gpu.fp32_tflops / 32) / gpu.fp32_tflops;
  const bool stacked_memory = gpu.bandwidth_gbs > 50 * gpu.fp32_tflops || fp64_share > 0.2;

  knee_ = random.uniform(0.5, 0.68);
  fp32_w_ = about(0.36 * load);
  fp64_w_ = about((0.05 + 0.7 * std::min(fp64_share, 0.5)) * load);
  fp16_w_ = about(0.28 * load);
  tensor_w_ = about(0.62 * load);
  integer_w_ = about(0.2 * load);
  sfu_w_ = about(0.14 * load);
  shared_w_ = about(0.17 * load);
  l2_w_ = about(0.16 * load);
  issue_w_ = about(0.14 * load);
  clock_tree_w_ = about(0.1 * load);
  dram_w_ = about(std::min(0.35 * tdp_w_, gpu.bandwidth_gbs * (stacked_memory ? 0.055 : 0.11)));
  link_w_ = about(std::min(6.0, 0.05 * tdp_w_));
  leakage_w_ = about(0.045 * tdp_w_);
  standby_w_ = about(0.09 * tdp_w_);
}

double Silicon::volts(double clock_share) const {
  const double above = std::max(0.0, (clock_share - knee_) / (1 - knee_));
  const double wanted = 0.7 + 0.3 * std::pow(above, 1.5);
  constexpr double regulator_steps = 80;
  return std::ceil(wanted * regulator_steps) / regulator_steps;
}

double Silicon::switching_w(const Kernel& kernel, const Counters& activity,
                            double clock_share) const {
  const double datapath = fp32_w_ * activity.fp32_active + fp64_w_ * activity.fp64_active +
                          fp16_w_ * activity.fp16_active + tensor_w_ * activity.tensor_active +
                          integer_w_ * activity.int_active + sfu_w_ * activity.sfu_active +
                          shared_w_ * activity.shared_active + l2_w_ * activity.l2_active;
  const double issued = std::tanh(activity.fp32_active + activity.fp16_active +
                                  activity.int_active + 0.4 * activity.tensor_active);
  // Clocks are gated by cluster, so the first few busy SMs wake more than their share.
  const double awake = activity.gr_active * std::sqrt(kernel.sm_share);
  const double per_cycle = datapath * (0.7 + 0.6 * kernel.toggle) +
                           issue_w_ * issued * (0.7 + 0.6 * kernel.occupancy) +
                           clock_tree_w_ * awake;
  const double core = per_cycle * clock_share * std::pow(volts(clock_share), 2.4);
  const double memory =
      dram_w_ * std::pow(activity.dram_active, 0.8) * (1.45 - 0.65 * kernel.locality);
  const double links = (activity.pcie_tx_bytes + activity.pcie_rx_bytes) / pcie_bytes_per_second +
                       2 * activity.nvlink_tx_bytes / nvlink_bytes_per_second;
  return core + memory + link_w_ * std::sqrt(links);
}

Silicon::Draw Silicon::board(double switching_w, double clock_share) const {
  const double voltage = volts(clock_share);
  Draw draw{0, ambient_c};
  for (int step = 0; step < settling_steps; ++step) {
    const double heat = std::exp2((draw.temperature_c - 40) / leakage_doubles_every_c);
    const double leakage = leakage_w_ * heat * voltage * std::exp(2 * (voltage - 1));
    const double chip = standby_w_ + leakage + 0.2 * clock_tree_w_ * clock_share + switching_w;
    draw.watts = chip * (1.03 + 0.07 * chip / tdp_w_);
    draw.temperature_c = ambient_c + rise_at_tdp_c * std::min(draw.watts / tdp_w_, 1.3);
  }
  return draw;
}

}  // namespace wattbridge::sim
