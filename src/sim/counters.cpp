#include "sim/counters.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/columns.hpp"

namespace wattbridge::sim {
namespace {

constexpr std::size_t dcgm_count = 18;
constexpr double counter_noise = 0.015;

constexpr auto counter_fields = std::to_array<CounterField>({
    {"gr_active", &Counters::gr_active},
    {"sm_active", &Counters::sm_active},
    {"sm_occupancy", &Counters::sm_occupancy},
    {"tensor_active", &Counters::tensor_active},
    {"dram_active", &Counters::dram_active},
    {"fp64_active", &Counters::fp64_active},
    {"fp32_active", &Counters::fp32_active},
    {"fp16_active", &Counters::fp16_active},
    {"pcie_tx_bytes", &Counters::pcie_tx_bytes},
    {"pcie_rx_bytes", &Counters::pcie_rx_bytes},
    {"nvlink_tx_bytes", &Counters::nvlink_tx_bytes},
    {"nvlink_rx_bytes", &Counters::nvlink_rx_bytes},
    {"gpu_util", &Counters::gpu_util},
    {"mem_util", &Counters::mem_util},
    {"sm_clock_mhz", &Counters::sm_clock_mhz},
    {"mem_clock_mhz", &Counters::mem_clock_mhz},
    {"fb_used_mib", &Counters::fb_used_mib},
    {"gpu_temp_c", &Counters::gpu_temp_c},
    {"int_active", &Counters::int_active},
    {"sfu_active", &Counters::sfu_active},
    {"branch_active", &Counters::branch_active},
    {"l2_active", &Counters::l2_active},
    {"shared_active", &Counters::shared_active},
});

}  // namespace

double Counters::operator[](std::string_view name) const {
  const auto* found = std::ranges::find(counter_fields, name, &CounterField::name);
  return found == counter_fields.end() ? missing : this->*found->member;
}

std::span<const CounterField> all_counters() { return counter_fields; }

std::span<const CounterField> dcgm_counters() { return all_counters().first(dcgm_count); }

Counters with_noise(Counters counters, Random& random) {
  for (const CounterField& field : counter_fields) {
    const ColumnSpec& spec = *find_column(field.name);
    double& value = counters.*field.member;
    if (spec.is_activity()) value *= 1 + counter_noise * random.normal();
    if (spec.unit == Unit::celsius) value += random.normal();
    if (spec.unit == Unit::ratio) {
      value = std::round(std::min(value, 1.0) * 1e4) / 1e4;
    } else {
      value = std::round(spec.unit == Unit::percent ? std::min(value, 100.0) : value);
    }
  }
  return counters;
}

void write_counters(const Counters& counters, Samples& samples, std::size_t row,
                    std::span<const CounterField> fields) {
  for (const CounterField& field : fields) {
    samples.add_numbers(field.name)[row] = counters.*field.member;
  }
}

}  // namespace wattbridge::sim
