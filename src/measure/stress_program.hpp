#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wattbridge {

inline constexpr std::string_view how_to_build_stress =
    "Build it where nvcc is on the PATH: cmake -S stress -B build-stress && "
    "cmake --build build-stress";

/// wattbridge-stress, from the PATH or else from beside this program.
std::optional<std::string> find_stress_program();

}  // namespace wattbridge
