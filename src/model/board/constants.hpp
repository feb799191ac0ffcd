// The constants of the one model of a board. bench/fit_physics.py fits them on public measurements.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge {

/// How the parts of one architecture and kind of memory differ from all parts. One that no
/// measurement shows has zeros.
struct Generation {
  double knee = 0;  ///< Is added to `voltage_knee`.
  /// Logarithms: of the share of each datasheet rate that work reaches, of the idle power, and of
  /// an operation's energy.
  double sm_reach = 0;
  double tensor_reach = 0;
  double memory_reach = 0;
  double energy = 0;
  double idle = 0;
};

struct PhysicsConstants {
  /// The logarithm of the squared voltage has one slope up to a share of the top clock, and another
  /// from there on.
  double voltage_knee = 0;
  double floor_slope = 0;
  double steep_slope = 0;

  /// Shares of a TDP of 250 W at the top clock, and the power of the TDP that those watts follow.
  double board_share = 0;
  double leakage_share = 0;
  double clock_tree_share = 0;
  double idle_tdp_power = 0;
  /// Picojoules for a bit, with the controller, and the share of full power that memory idles at.
  double hbm_pj = 0;
  double gddr_pj = 0;
  double memory_standby = 0;
  /// Those picojoules are at 12 nm. Newer chips have newer memory, by this power of the process
  /// node.
  double memory_process_power = 0;
  /// The share of the cores' power that they draw while they wait for memory.
  double stall_share = 0;

  /// What `dram_active` reads when memory is the only bottleneck.
  double saturated_memory = 0;
  /// Bytes cross the chip at the SM clock, so even a copy needs this share of the SMs' time.
  double sm_time_of_a_copy = 0;
  /// With no counter of memory: a usual kernel's time on memory over its time on the SMs, on a
  /// V100, and the power of the machine balance that it follows.
  double usual_memory_time = 0;
  double balance_power = 0;
  /// The norms in which memory time adds to SM time, and the kernels' time to the host's.
  double kernel_norm = 0;
  double host_norm = 0;
  /// With no counters, a job that draws this share of its limit is always busy.
  double always_busy_share = 0;

  /// A limit cuts a job's peaks before its mean gets there: from this far above it, in log(watts).
  double corner_width = 0;
  /// The most that a job at its limit, with no logged clock, is taken to want beyond it.
  double usual_excess = 0;

  /// On another part, the rest of a kernel follows the number of SMs, and by these powers the FP32
  /// rate and, where it feeds the tensor cores, their rate.
  double fp32_power = 0;
  double tensor_power = 0;
  /// The cores' watts there follow the process node, what the TDP leaves for them, and the job's
  /// speed, by these powers.
  double process_power = 0;
  double tdp_power = 0;
  double speed_power = 0;

  /// Standard deviations of logarithms. forecast/errors.cpp says what each multiplies.
  double repeat_power_sd = 0;
  double repeat_time_sd = 0;
  double host_time_sd = 0;
  double clock_power_sd = 0;
  double uncounted_power_sd = 0;
  double clock_time_sd = 0;
  double uncounted_time_sd = 0;
  double unknown_busy_time_sd = 0;
  double assumed_clock_sd = 0;
  double limit_power_sd = 0;
  double limit_time_sd = 0;
  double part_power_sd = 0;
  double maker_power_sd = 0;
  double part_time_sd = 0;
  double part_speed_sd = 0;
  /// Between the errors of power and time, at another setting and on another part.
  double setting_correlation = 0;
  double part_correlation = 0;
  /// The share of each error's variance that all the jobs of one GPU in one machine have in common.
  double setting_shared_power = 0;
  double setting_shared_time = 0;
  double part_shared_power = 0;
  double part_shared_time = 0;

  /// The share of a datasheet's uncertainty in watts that models of other GPUs can remove.
  double source_narrowing = 0;

  std::map<std::string, Generation, std::less<>> generations{};
  /// For a benchmark: the GPUs that these were fitted without, which the built-in prior omits too.
  std::vector<std::string> left_out{};
};

/// From JSON with a key for each member.
PhysicsConstants parse_constants(std::string_view text, const std::string& origin);

/// The JSON that ships.
std::string_view built_in_constants();

}  // namespace wattbridge
