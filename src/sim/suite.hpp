#pragma once

#include <span>
#include <string_view>

#include "sim/kernel.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge::sim {

struct Program {
  std::string_view name;
  Kernel kernel;
};

/// 42 invented profiles, named after the kinds of kernel that the paper ran. They are given for a
/// V100 at their largest size: `fitted` adapts them.
std::span<const Program> applications();

/// An idle board, and a kernel that saturates each unit. These suit any part as they are.
std::span<const Program> stress_kernels();

/// An application on another part, whose balance of FP64, memory and FP32 differs, at a `size`
/// from 0 to 1. Small problems fill fewer SMs, fit the cache and leave gaps between launches.
Kernel fitted(const Kernel& application, const Gpu& gpu, double size = 1);

}  // namespace wattbridge::sim
