#include "model/board/constants.hpp"

#include <array>
#include <cstdlib>

#include "core/text.hpp"
#include "io/json.hpp"
#include "io/read_file.hpp"
#include "model/board/board_physics.hpp"

namespace wattbridge {
namespace {

constexpr auto members = std::to_array<std::pair<std::string_view, double PhysicsConstants::*>>({
    {"voltage_knee", &PhysicsConstants::voltage_knee},
    {"floor_slope", &PhysicsConstants::floor_slope},
    {"steep_slope", &PhysicsConstants::steep_slope},
    {"board_share", &PhysicsConstants::board_share},
    {"leakage_share", &PhysicsConstants::leakage_share},
    {"clock_tree_share", &PhysicsConstants::clock_tree_share},
    {"idle_tdp_power", &PhysicsConstants::idle_tdp_power},
    {"hbm_pj", &PhysicsConstants::hbm_pj},
    {"gddr_pj", &PhysicsConstants::gddr_pj},
    {"memory_standby", &PhysicsConstants::memory_standby},
    {"memory_process_power", &PhysicsConstants::memory_process_power},
    {"stall_share", &PhysicsConstants::stall_share},
    {"saturated_memory", &PhysicsConstants::saturated_memory},
    {"sm_time_of_a_copy", &PhysicsConstants::sm_time_of_a_copy},
    {"usual_memory_time", &PhysicsConstants::usual_memory_time},
    {"balance_power", &PhysicsConstants::balance_power},
    {"kernel_norm", &PhysicsConstants::kernel_norm},
    {"host_norm", &PhysicsConstants::host_norm},
    {"always_busy_share", &PhysicsConstants::always_busy_share},
    {"corner_width", &PhysicsConstants::corner_width},
    {"usual_excess", &PhysicsConstants::usual_excess},
    {"fp32_power", &PhysicsConstants::fp32_power},
    {"tensor_power", &PhysicsConstants::tensor_power},
    {"process_power", &PhysicsConstants::process_power},
    {"tdp_power", &PhysicsConstants::tdp_power},
    {"speed_power", &PhysicsConstants::speed_power},
    {"repeat_power_sd", &PhysicsConstants::repeat_power_sd},
    {"repeat_time_sd", &PhysicsConstants::repeat_time_sd},
    {"host_time_sd", &PhysicsConstants::host_time_sd},
    {"clock_power_sd", &PhysicsConstants::clock_power_sd},
    {"uncounted_power_sd", &PhysicsConstants::uncounted_power_sd},
    {"clock_time_sd", &PhysicsConstants::clock_time_sd},
    {"uncounted_time_sd", &PhysicsConstants::uncounted_time_sd},
    {"unknown_busy_time_sd", &PhysicsConstants::unknown_busy_time_sd},
    {"assumed_clock_sd", &PhysicsConstants::assumed_clock_sd},
    {"limit_power_sd", &PhysicsConstants::limit_power_sd},
    {"limit_time_sd", &PhysicsConstants::limit_time_sd},
    {"part_power_sd", &PhysicsConstants::part_power_sd},
    {"maker_power_sd", &PhysicsConstants::maker_power_sd},
    {"part_time_sd", &PhysicsConstants::part_time_sd},
    {"part_speed_sd", &PhysicsConstants::part_speed_sd},
    {"setting_correlation", &PhysicsConstants::setting_correlation},
    {"part_correlation", &PhysicsConstants::part_correlation},
    {"setting_shared_power", &PhysicsConstants::setting_shared_power},
    {"setting_shared_time", &PhysicsConstants::setting_shared_time},
    {"part_shared_power", &PhysicsConstants::part_shared_power},
    {"part_shared_time", &PhysicsConstants::part_shared_time},
    {"source_narrowing", &PhysicsConstants::source_narrowing},
});

}  // namespace

PhysicsConstants parse_constants(std::string_view text, const std::string& origin) {
  const Json json = Json::parse(text, origin);
  const JsonField root(json, origin, "bench/fit_physics.py writes such a file");
  PhysicsConstants constants;
  for (const auto& [key, member] : members) constants.*member = root[key].number();
  for (const std::string& name : root["generations"].keys()) {
    const JsonField own = root["generations"][name];
    constants.generations[name] = {own["knee"].number(),         own["sm_reach"].number(),
                                   own["tensor_reach"].number(), own["memory_reach"].number(),
                                   own["energy"].number(),       own["idle"].number()};
  }
  if (const auto names = root.find("left_out")) constants.left_out = names->texts();
  return constants;
}

const PhysicsConstants& physics_constants() {
  static const PhysicsConstants constants = [] {
    const char* path = std::getenv("WATTBRIDGE_PHYSICS");
    return path != nullptr ? parse_constants(read_file(path), printable(path))
                           : parse_constants(built_in_constants(), "the built-in constants");
  }();
  return constants;
}

}  // namespace wattbridge
