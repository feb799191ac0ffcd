#include "formats/series.hpp"

#include <algorithm>

#include "core/columns.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "formats/column_names.hpp"

namespace wattbridge {
namespace {

/// The value of the first of `names` that has one. Names match in either letter case.
std::string first_label(const Labels& labels, std::string_view names) {
  std::string_view best;
  int best_index = 0;
  for (const auto& [name, value] : labels) {
    const auto index = value.empty() ? std::nullopt : word_index(names, lower_case(name));
    if (!index || (!best.empty() && *index >= best_index)) continue;
    best = value;
    best_index = *index;
  }
  return is_text_placeholder(best) ? std::string() : to_utf8(best);
}

std::size_t identity_index(std::string_view name) {
  return std::ranges::find(identity_columns, name) - identity_columns.begin();
}

std::optional<ColumnMatch> match_metric(std::string_view name, const Labels& labels) {
  if (needs_labels(name)) {
    const std::string type = name_key(first_label(labels, "clock_type"));
    if (type.ends_with("system")) return ColumnMatch{.spec = find_column(column::sm_clock)};
    if (type.ends_with("memory")) return ColumnMatch{.spec = find_column(column::mem_clock)};
    return std::nullopt;
  }
  const std::string lower = lower_case(name);
  if (lower.starts_with("dcgm_")) return match_column(name, Dialect::dcgm);
  if (!lower.starts_with("gpu_") && !lower.starts_with("amd_gpu_")) return std::nullopt;
  return match_column(name, Dialect::amd_exporter);
}

}  // namespace

std::string& SeriesIdentity::operator[](std::string_view name) {
  return cells.at(identity_index(name));
}

const std::string& SeriesIdentity::operator[](std::string_view name) const {
  return cells.at(identity_index(name));
}

bool SeriesIdentity::same_place(const SeriesIdentity& other) const {
  const auto places = static_cast<std::ptrdiff_t>(identity_index(column::job));
  return std::equal(cells.begin(), cells.begin() + places, other.cells.begin());
}

bool has_exported_labels(const Labels& labels) {
  return !first_label(labels, "exported_pod exported_namespace exported_container").empty();
}

SeriesIdentity identify_series(const Labels& labels, bool only_exported) {
  SeriesIdentity identity;
  identity[column::host] = first_label(labels, "hostname node kubernetes_node nodename instance");
  identity[column::device] = first_label(labels, "gpu gpu_id");
  identity[column::device_uuid] = first_label(labels, "uuid gpu_uuid serial_number");
  identity[column::gpu] = first_label(labels, "modelname card_model card_series");
  identity[column::slice] = first_label(labels, "gpu_i_id");
  identity[column::slice_profile] = first_label(labels, "gpu_i_profile");
  identity[column::job] = first_label(labels, "hpc_job job_id exported_job");
  identity.serial = first_label(labels, "serial_number");
  identity.partition = first_label(labels, "gpu_partition_id");

  // Prometheus drops an idle GPU's empty `pod`, which lets the exporter's own show through.
  const std::string pod = first_label(labels, "pod");
  const bool is_own_pod =
      pod.find("dcgm-exporter") != std::string::npos || pod.find("metrics-exporter") != pod.npos;
  const bool exported = only_exported || is_own_pod || has_exported_labels(labels);
  identity[column::kube_namespace] = first_label(
      labels, exported ? "exported_namespace pod_namespace" : "pod_namespace namespace");
  identity[column::pod] = first_label(labels, exported ? "exported_pod pod_name" : "pod_name pod");
  identity[column::container] = first_label(
      labels, exported ? "exported_container container_name" : "container_name container");
  return identity;
}

bool needs_labels(std::string_view metric_name) {
  return metric_name == "gpu_clock" || metric_name == "amd_gpu_clock";
}

std::optional<Metric> find_metric(std::string_view name, const Labels& labels,
                                  const ReadOptions& options) {
  auto match = match_metric(name, labels);
  if (match && (match->spec->unit == Unit::text || match->spec->role == Role::time)) match.reset();
  std::string_view target = match ? match->spec->name : std::string_view();
  if (options.columns.contains(target)) target = {};
  if (has_column(options.extra_columns, name)) target = name;
  for (const auto& [wanted, heading] : options.columns) {
    if (heading == name) target = wanted;
  }
  if (target.empty()) return std::nullopt;

  Metric metric = {.field = Field(target, name), .is_amd = !lower_case(name).starts_with("dcgm_")};
  if (metric.field.is_text()) return std::nullopt;
  if (match && metric.field.spec != nullptr && metric.field.spec->unit == match->spec->unit) {
    metric.field.scale = match->scale;
    metric.rank = match->rank;
  }
  metric.field.apply_unit_option(options);
  return metric;
}

std::string known_metrics_pattern() {
  return "DCGM_FI_DEV_(SM_CLOCK|MEM_CLOCK|GPU_TEMP(_CELSIUS)?|POWER_USAGE(_INSTANT)?|"
         "BOARD_POWER(_RAW|_LIMIT_REQUESTED|_LIMIT_ENFORCED)?_WATTS|TOTAL_ENERGY_CONSUMPTION|"
         "POWER_MGMT_LIMIT|ENFORCED_POWER_LIMIT|CLOCK_THROTTLE_REASONS|CLOCKS_EVENT_REASONS|"
         "GPU_UTIL(_RATIO)?|MEM_COPY_UTIL|FB_USED)|"
         "DCGM_FI_PROF_((PIPE_)?(GR_ENGINE|SM|TENSOR|DRAM|FP64|FP32|FP16|INT)_(ACTIVE|UTIL_RATIO)|"
         "SM_OCCUPANCY(_RATIO)?|(PCIE|NVLINK)_(TX|RX)_BYTES)|"
         "dcgm_(power_usage|gpu_utilization|mem_copy_utilization|sm_clock|memory_clock|gpu_temp|"
         "fb_used|total_energy_consumption)|"
         "(amd_)?gpu_(power_usage|(average_)?package_power|energy_consumed|(gfx|umc)_activity|"
         "clock|(junction|edge)_temperature|used_vram|"
         "prof_(sm_active|occupancy_percent|tensor_active_percent))";
}

std::vector<std::string> series_columns(const ReadOptions& options) {
  std::vector<std::string> names = options.extra_columns;
  names.insert(names.end(), identity_columns.begin(), identity_columns.end());
  for (const ColumnSpec& spec : schema()) {
    const bool needs_a_profiler =
        word_index("sfu_active branch_active l2_active shared_active", spec.name) &&
        !options.columns.contains(spec.name);
    if (spec.role == Role::time || spec.role == Role::identity || needs_a_profiler) continue;
    names.emplace_back(spec.name);
  }
  return in_table_order(std::move(names));
}

}  // namespace wattbridge
