#include "forecast/part.hpp"

#include <algorithm>
#include <cmath>

#include "model/physical/datasheet_prior.hpp"

namespace wattbridge::forecasting {
namespace {

/// The voltage is at its floor up to this share of the boost clock, and then rises in a line.
constexpr double voltage_knee = 0.75;
constexpr double voltage_floor = 0.72;

// Shares of the TDP: regulators, fans and leakage; and the clock tree at the boost clock.
constexpr double board_share = 0.06;
constexpr double clock_tree_share = 0.06;

// Picojoules for a bit, with the controller. Memory at its full clock idles at a third of that.
constexpr double hbm_pj = 7;
constexpr double gddr_pj = 20;
constexpr double memory_standby = 1.0 / 3;

constexpr double usual_lowest_clock_share = 0.15;

/// No key gives the kind of memory, but parts with HBM are those built for FP64 or for bandwidth.
bool has_hbm(const Gpu& gpu) {
  return gpu.fp64_tflops.value_or(0) > gpu.fp32_tflops / 4 || gpu.bandwidth_gbs > 2000;
}

}  // namespace

Part::Part(Gpu datasheet)
    : gpu(std::move(datasheet)),
      boost_mhz(std::fmin(physical::boost_clock_mhz(gpu), gpu.max_clock_mhz.value_or(missing))),
      top_mhz(std::round(boost_mhz)),
      lowest_mhz(gpu.min_clock_mhz.value_or(usual_lowest_clock_share * boost_mhz)),
      memory_w(gpu.bandwidth_gbs * 8e-3 * (has_hbm(gpu) ? hbm_pj : gddr_pj)),
      tflops_per_mhz{gpu.fp32_tflops / physical::boost_clock_mhz(gpu),
                     gpu.fp64_tflops.value_or(missing) / boost_mhz,
                     gpu.tensor_tflops.value_or(missing) / boost_mhz} {
  // The FP32 rate is rounded, and so is the clock that it gives.
  if (gpu.max_clock_mhz && *gpu.max_clock_mhz < 1.02 * boost_mhz) top_mhz = *gpu.max_clock_mhz;
}

void Part::accept(double clock_mhz, double limit_w) {
  if (gpu.min_clock_mhz) gpu.min_clock_mhz = std::fmin(*gpu.min_clock_mhz, clock_mhz);
  if (gpu.max_clock_mhz) gpu.max_clock_mhz = std::fmax(*gpu.max_clock_mhz, clock_mhz);
  if (gpu.min_limit_w) gpu.min_limit_w = std::fmin(*gpu.min_limit_w, limit_w);
  if (gpu.max_limit_w) gpu.max_limit_w = std::fmax(*gpu.max_limit_w, limit_w);
}

double Part::voltage_squared(double clock_mhz) const {
  const double above_knee = (clock_mhz / boost_mhz - voltage_knee) / (1 - voltage_knee);
  const double voltage = std::lerp(voltage_floor, 1.0, std::max(above_knee, 0.0));
  return voltage * voltage;
}

double Part::idle_w(double clock_mhz) const {
  const double clock_tree = clock_tree_share * clock_mhz / boost_mhz * voltage_squared(clock_mhz);
  return (board_share + clock_tree) * gpu.tdp_w + memory_standby * memory_w;
}

double Part::machine_balance() const {
  constexpr double of_a_v100 = 125;
  return gpu.sm_count * boost_mhz / gpu.bandwidth_gbs / of_a_v100;
}

Part& Parts::operator[](const Gpu& gpu) {
  const Gpu whole = completed(gpu);
  // Boards of one name that differ only in memory size or limits are still the same silicon.
  const auto found = std::ranges::find_if(parts_, [&](const Part& part) {
    return same_part(part.gpu.name, whole.name) && descriptors(part.gpu) == descriptors(whole);
  });
  if (found == parts_.end()) return parts_.emplace_back(whole);
  found->accept(whole.min_clock_mhz.value_or(missing), whole.min_limit_w.value_or(missing));
  found->accept(whole.max_clock_mhz.value_or(missing), whole.max_limit_w.value_or(missing));
  return *found;
}

}  // namespace wattbridge::forecasting
