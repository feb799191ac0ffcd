#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "read/log_report.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// How each tool is asked for a counter that matters to a model. Empty where it cannot be.
struct Switches {
  std::string_view counter;
  std::string_view dcgm_id;
  std::string_view dcgm_name;
  std::string_view smi_query;
  std::string_view smi_gpm_id;
  std::string_view amd_metric;
};

constexpr auto switches = std::to_array<Switches>({
    {"sm_clock_mhz", "100", "DCGM_FI_DEV_SM_CLOCK", "clocks.sm", "", "gpu_clock"},
    {"gpu_util", "203", "DCGM_FI_DEV_GPU_UTIL", "utilization.gpu", "", "gpu_gfx_activity"},
    {"mem_util", "204", "DCGM_FI_DEV_MEM_COPY_UTIL", "utilization.memory", "", "gpu_umc_activity"},
    {"gr_active", "1001", "DCGM_FI_PROF_GR_ENGINE_ACTIVE", "", "1", ""},
    {"sm_active", "1002", "DCGM_FI_PROF_SM_ACTIVE", "", "2", "gpu_prof_sm_active"},
    {"sm_occupancy", "1003", "DCGM_FI_PROF_SM_OCCUPANCY", "", "3", "gpu_prof_occupancy_percent"},
    {"tensor_active", "1004", "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "", "5",
     "gpu_prof_tensor_active_percent"},
    {"dram_active", "1005", "DCGM_FI_PROF_DRAM_ACTIVE", "", "10", ""},
    {"fp64_active", "1006", "DCGM_FI_PROF_PIPE_FP64_ACTIVE", "", "11", ""},
    {"fp32_active", "1007", "DCGM_FI_PROF_PIPE_FP32_ACTIVE", "", "12", ""},
    {"fp16_active", "1008", "DCGM_FI_PROF_PIPE_FP16_ACTIVE", "", "13", ""},
});

class Adviser {
 public:
  explicit Adviser(const LogSummary& summary) : summary_(summary) {}

  std::vector<std::string> advise() {
    if (summary_.labels == 0) {
      advice_.emplace_back(
          "there is no power to fit a model to: log it too, or join a meter's log with --labels");
    }
    if (!summary_.blank_counters.empty()) {
      advice_.push_back(
          "logged, but never given, as happens under MIG or where the GPU lacks them: " +
          join(summary_.blank_counters));
    }
    advise_on_counters();
    advise_on_clocks();
    if (summary_.devices.contains("") && summary_.labels > 0) {
      advice_.emplace_back("the log does not name its GPU, so fitting needs --gpu");
    }
    if (summary_.runs > 1 && summary_.workloads == 0) {
      advice_.emplace_back(
          "name the workloads, as with --name-pattern '{workload}-*', so that validation holds out "
          "whole programs");
    }
    if (summary_.interval_s < 0.095 && is_from("dcgmi")) {
      advice_.emplace_back("DCGM supports profiling counters only from 100 ms up: use -d 100");
    }
    return std::move(advice_);
  }

 private:
  bool is_from(std::string_view tool) const {
    return std::ranges::any_of(summary_.report.formats(),
                               [&](const auto& entry) { return entry.first.starts_with(tool); });
  }

  void ask_for(std::string_view Switches::* way, std::string_view separator,
               std::string_view before, std::string_view after = {}) {
    std::vector<std::string> names;
    for (const Switches& entry : switches) {
      // MIG has no utilisations to give.
      const bool is_blocked = has_column(summary_.blank_counters, entry.counter) ||
                              (summary_.slice_rows > 0 && entry.counter.ends_with("_util"));
      if (!(entry.*way).empty() && !is_blocked &&
          has_column(summary_.missing_counters, entry.counter)) {
        names.emplace_back(entry.*way);
      }
    }
    if (!names.empty())
      advice_.push_back(fmt::format("{}{}{}", before, join(names, separator), after));
  }

  void advise_on_counters() {
    if (is_from("dcgmi")) {
      ask_for(&Switches::dcgm_id, ",", "add the fields ", " to dcgmi dmon -e");
    } else if (is_from("dcgm-exporter") || is_from("Prometheus")) {
      ask_for(&Switches::dcgm_name, ", ", "add to dcgm-exporter's counters file: ");
    } else if (is_from("nvidia-smi")) {
      if (is_from("nvidia-smi CSV")) ask_for(&Switches::smi_query, ",", "add ", " to --query-gpu");
      ask_for(&Switches::smi_gpm_id, ",",
              "for the counters of each unit, use `wattbridge record`, or from Hopper on "
              "nvidia-smi dmon --gpm-metrics ");
    } else if (is_from("AMD") || is_from("amd-smi")) {
      ask_for(&Switches::amd_metric, ", ", "have AMD's exporter give ");
    } else if (!is_from("xpu-smi")) {
      ask_for(&Switches::counter, ", ", "if the GPU has them, also log ");
    }
  }

  void advise_on_clocks() {
    const auto clock = std::ranges::find(summary_.columns, column::sm_clock, &ColumnSummary::name);
    if (clock == summary_.columns.end()) {
      if (!has_column(summary_.report.ignored(), "SACLK")) return;
      advice_.emplace_back(
          "SACLK is the clock that was set, not the one that ran; if the GPU held it, pass "
          "--column sm_clock_mhz=SACLK");
    } else if (clock->values > 10 && clock->min > 0.95 * clock->max && summary_.labels > 0) {
      advice_.emplace_back(
          "the SM clock hardly varies: a model for other clocks needs runs at some");
    }
  }

  const LogSummary& summary_;
  std::vector<std::string> advice_;
};

}  // namespace

std::vector<std::string> log_advice(const LogSummary& summary) { return Adviser(summary).advise(); }

}  // namespace wattbridge
