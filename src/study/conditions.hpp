#pragma once

#include <span>
#include <string_view>

#include "wattbridge/study.hpp"

namespace wattbridge {

/// A way to predict a target's power, which the study compares with the others.
enum class Condition {
  naive_few,
  direct_transfer,
  gated,
  physical,
  oracle,
  no_descriptors,
  no_sm_count,  // These five are in the order of `descriptor_names`.
  no_fp32_tflops,
  no_bandwidth,
  no_base_clock,
  no_process,
  ungated,
  fine_tuning,
  mlp_base,
  raw_counters,
  calibration_peaks,
  scaled_base,
  several_sources,
  several_sources_no_descriptors,
  physical_several_sources,
};

struct ConditionInfo {
  Condition condition;
  std::string_view id;  ///< In JSON and CSV, where it never changes.
  std::string_view title;
  std::string_view definition;
  /// What an ablation differs from in one respect.
  Condition reference = Condition::gated;
};

const ConditionInfo& describe(Condition condition);

/// The columns of the table of accuracy.
std::span<const ConditionInfo> main_conditions();
std::span<const ConditionInfo> ablation_conditions();
/// Those whose error is traced against the number of labels.
std::span<const Condition> curve_conditions();

/// "workloads" or "rows", as options, JSON and CSV name it.
std::string_view split_id(Split split);

}  // namespace wattbridge
