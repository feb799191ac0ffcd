// Written by bench/fit_physics.py from public measurements, whose authors and licences are in
// NOTICE.

#include "model/board/constants.hpp"

namespace wattbridge {

std::string_view built_in_constants() {
  return R"({
 "voltage_knee": 0.758,
 "floor_slope": 0.176,
 "steep_slope": 1.836,
 "board_share": 0.072,
 "leakage_share": 0.035,
 "clock_tree_share": 0.05,
 "hbm_pj": 6.984,
 "gddr_pj": 16.36,
 "memory_standby": 0.296,
 "stall_share": 0.214,
 "saturated_memory": 0.876,
 "sm_time_of_a_copy": 0.594,
 "usual_memory_time": 0.624,
 "kernel_norm": 2.073,
 "host_norm": 1.685,
 "always_busy_share": 0.838,
 "corner_width": 0.433,
 "usual_excess": 0.152,
 "idle_tdp_power": 0.707,
 "memory_process_power": 0.649,
 "balance_power": 0.978,
 "fp32_power": 0.046,
 "tensor_power": 0.653,
 "process_power": 0.492,
 "tdp_power": 0.619,
 "speed_power": 0.319,
 "repeat_power_sd": 0.018,
 "repeat_time_sd": 0.014,
 "host_time_sd": 0.06,
 "clock_power_sd": 0.289,
 "uncounted_power_sd": 0.083,
 "clock_time_sd": 0.407,
 "uncounted_time_sd": 0.151,
 "unknown_busy_time_sd": 0.282,
 "assumed_clock_sd": 1.052,
 "limit_power_sd": 0.116,
 "limit_time_sd": 0.366,
 "part_power_sd": 0.195,
 "maker_power_sd": 0.843,
 "part_time_sd": 0.425,
 "part_speed_sd": 0.257,
 "setting_correlation": -0.376,
 "setting_shared_power": 0.469,
 "setting_shared_time": 0.236,
 "part_correlation": -0.109,
 "part_shared_power": 0.287,
 "part_shared_time": 0.581,
 "source_narrowing": 0.4,
 "generations": {
  "Ada GDDR": { "knee": 0.0, "sm_reach": -0.015, "tensor_reach": -0.069, "memory_reach": -0.056, "energy": 0.212, "idle": 0.195 },
  "Ampere GDDR": { "knee": 0.008, "sm_reach": 0.025, "tensor_reach": 0.076, "memory_reach": 0.087, "energy": -0.123, "idle": 0.327 },
  "Ampere HBM": { "knee": 0.004, "sm_reach": 0.087, "tensor_reach": 0.001, "memory_reach": -0.001, "energy": -0.114, "idle": 0.115 },
  "Blackwell GDDR": { "knee": 0.0, "sm_reach": 0.0, "tensor_reach": 0.0, "memory_reach": 0.0, "energy": 0.0, "idle": -0.384 },
  "Blackwell HBM": { "knee": -0.002, "sm_reach": -0.003, "tensor_reach": -0.041, "memory_reach": 0.044, "energy": -0.005, "idle": 0.0 },
  "CDNA 2 HBM": { "knee": 0.0, "sm_reach": -0.465, "tensor_reach": -0.341, "memory_reach": -0.424, "energy": -1.879, "idle": 0.0 },
  "Hopper HBM": { "knee": -0.005, "sm_reach": -0.051, "tensor_reach": 0.122, "memory_reach": 0.03, "energy": -0.025, "idle": 0.0 },
  "Maxwell GDDR": { "knee": 0.016, "sm_reach": 0.0, "tensor_reach": 0.0, "memory_reach": 0.0, "energy": 0.0, "idle": 0.381 },
  "Pascal GDDR": { "knee": -0.021, "sm_reach": 0.0, "tensor_reach": 0.0, "memory_reach": 0.0, "energy": 0.0, "idle": -0.148 },
  "Turing GDDR": { "knee": -0.023, "sm_reach": -0.04, "tensor_reach": -0.121, "memory_reach": -0.099, "energy": 0.052, "idle": -0.231 },
  "Volta HBM": { "knee": 0.025, "sm_reach": 0.015, "tensor_reach": 0.045, "memory_reach": 0.012, "energy": 0.072, "idle": -0.207 }
 }
})";
}

}  // namespace wattbridge
