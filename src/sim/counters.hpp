#pragma once

#include <span>
#include <string_view>

#include "numeric/random.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge::sim {

/// Every counter of the schema, in the schema's units.
struct Counters {
  double gr_active = 0;
  double sm_active = 0;
  double sm_occupancy = 0;
  double tensor_active = 0;
  double dram_active = 0;
  double fp64_active = 0;
  double fp32_active = 0;
  double fp16_active = 0;
  double pcie_tx_bytes = 0;
  double pcie_rx_bytes = 0;
  double nvlink_tx_bytes = 0;
  double nvlink_rx_bytes = 0;
  double gpu_util = 0;
  double mem_util = 0;
  double sm_clock_mhz = 0;
  double mem_clock_mhz = 0;
  double fb_used_mib = 0;
  double gpu_temp_c = 0;
  double int_active = 0;
  double sfu_active = 0;
  double branch_active = 0;
  double l2_active = 0;
  double shared_active = 0;

  /// By the schema's name; missing for any other.
  double operator[](std::string_view name) const;
};

struct CounterField {
  std::string_view name;
  double Counters::* member;
};

std::span<const CounterField> all_counters();
/// The 18 that DCGM reports.
std::span<const CounterField> dcgm_counters();

/// What a profiler would report: activity with sampling noise, and whole percents and degrees.
Counters with_noise(Counters counters, Random& random);

/// Sets one row of `samples`, adding the columns that it lacks.
void write_counters(const Counters& counters, Samples& samples, std::size_t row,
                    std::span<const CounterField> fields = dcgm_counters());

}  // namespace wattbridge::sim
