#pragma once

#include <functional>
#include <vector>

#include "stress/workloads.hpp"

namespace wattbridge::stress {

/// Work that is set up on the current device and can be repeated.
struct Load {
  /// Starts one more step, and does not wait for it.
  std::function<void()> step;
  std::function<void()> wait;
  /// The output so far, if there is one to check.
  std::function<std::vector<double>()> result = {};
};

/// Up to `max_units_in_mix` units side by side in every SM of a share of the SMs.
Load unit_load(const std::vector<Part>& units, double sm_share);
Load transfer_load(Id id);
Load application_load(Id id, int size);
Load cublas_load(Id id, int order);

inline bool uses_cublas(Id id) {
  return id == Id::cublas_fp16 || id == Id::cublas_fp32 || id == Id::cublas_fp64;
}

}  // namespace wattbridge::stress
