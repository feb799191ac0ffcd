// The stored forms of a study: results.json and results.csv.

#include <array>

#include <fmt/core.h>

#include "formats/csv.hpp"
#include "formats/gpu_json.hpp"
#include "io/json.hpp"
#include "study/results.hpp"
#include "wattbridge/version.hpp"

namespace wattbridge {
namespace {

constexpr int study_format_version = 1;

struct MetricField {
  std::string_view name;
  double Metrics::* member;
};

constexpr auto metric_fields = std::to_array<MetricField>({
    {"mape_percent", &Metrics::mape_percent},
    {"rmse_w", &Metrics::rmse_w},
    {"energy_bias_percent", &Metrics::energy_bias_percent},
    {"coverage_percent", &Metrics::coverage_percent},
    {"half_width_percent", &Metrics::half_width_percent},
});

std::string_view role_id(PlatformRole role) {
  if (role == PlatformRole::further_source) return "further-source";
  return role == PlatformRole::source ? "source" : "target";
}

Json options_json(const StudyOptions& options) {
  return Json::object()
      .set("repeats", options.repeats)
      .set("test_percent", options.test_percent)
      .set("label_percent", options.label_percent)
      .set("curve_percents", options.curve_percents)
      .set("curve_counts", options.curve_counts)
      .set("base", options.base_name)
      .set("seed", std::to_string(options.seed));
}

Json platform_json(const PlatformInfo& platform) {
  return Json::object()
      .set("name", platform.name)
      .set("role", role_id(platform.role))
      .set("simulated", platform.simulated)
      .set("rows", platform.rows)
      .set("counters", platform.counters)
      .set("distance", platform.distance)
      .set("gpu", gpu_to_json(platform.gpu));
}

Json cell_json(const StudyResults& results, const SplitResults& split, const CellKey& key) {
  const Cell& cell = split.cells.at(key);
  Json json = Json::object()
                  .set("platform", results.platforms[key.platform].name)
                  .set("condition", describe(key.condition).id)
                  .set("label_percent", key.budget.count > 0 ? Json() : Json(key.budget.percent))
                  .set("labels", cell.labels)
                  .set("gap", cell.gap.empty() ? Json() : Json(cell.gap));
  for (const auto& [name, member] : metric_fields) {
    const Summary summary = summarise(split, {&key.platform, 1}, key.condition, key.budget, member);
    json.set(name, Json::object().set("mean", summary.mean).set("sd", summary.standard_deviation));
  }
  if (cell.groups.empty()) return json;
  Json groups = Json::object();
  for (const auto& [name, errors] : cell.groups) groups.set(name, errors.result().mape_percent);
  return json.set("workload_mape_percent", std::move(groups));
}

Json comparison_json(const StudyResults& results, const Comparison& comparison) {
  const Reduction& reduction = comparison.reduction;
  const std::vector<std::size_t> targets = results.targets();
  Json per_target = Json::object();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    per_target.set(results.platforms[targets[i]].name, reduction.per_target[i]);
  }
  return Json::object()
      .set("method", describe(comparison.method).id)
      .set("baseline", describe(comparison.baseline).id)
      .set("per_target_percent", std::move(per_target))
      .set("n", reduction.n)
      .set("mean_percent", reduction.mean)
      .set("sd_percent", reduction.standard_deviation)
      .set("low_percent", reduction.low)
      .set("high_percent", reduction.high);
}

Json setting_json(const StudyResults& results, const SettingResult& result) {
  Json claims = Json::object();
  for (const Claim& claim : paper_claims()) {
    const double figure = result.figure(claim);
    claims.set(claim.id, Json::object().set("figure", figure).set("margin", claim.margin(figure)));
  }
  return Json::object()
      .set("platform", results.platforms[result.platform].name)
      .set("sources", result.setting.sources)
      .set("scaled_base", result.setting.scaled_base)
      .set("label_percent", result.setting.label_percent)
      .set("counters", result.setting.counters)
      .set("claims", std::move(claims));
}

Json split_json(const StudyResults& results, const SplitResults& split) {
  Json test_sets = Json::array();
  for (std::size_t i = 0; i < split.test_sets.size(); ++i) {
    const TestSet& set = split.test_sets[i];
    test_sets.append(Json::object()
                         .set("platform", results.platforms[i].name)
                         .set("unit", set.unit)
                         .set("units", set.units)
                         .set("test_units", set.test_units)
                         .set("test_rows", set.measured_w.size())
                         .set("pool_labels", set.pool_labels));
  }
  Json cells = Json::array();
  for (const auto& [key, cell] : split.cells) cells.append(cell_json(results, split, key));
  Json reductions = Json::array();
  for (const Comparison& comparison : comparisons(results, split)) {
    reductions.append(comparison_json(results, comparison));
  }
  Json settings = Json::array();
  for (const SettingResult& result : split.settings) settings.append(setting_json(results, result));
  return Json::object()
      .set("split", split_id(split.split))
      .set("test_sets", std::move(test_sets))
      .set("cells", std::move(cells))
      .set("reductions", std::move(reductions))
      .set("settings", std::move(settings));
}

std::string csv_text(std::string_view text) {
  std::string cell;
  append_csv_text(cell, text);
  return cell;
}

std::string csv_number(double value) {
  return is_missing(value) ? "" : fmt::format("{:.6g}", value);
}

std::string csv_rows(const StudyResults& results, Split split, const CellKey& key,
                     const Cell& cell) {
  const PlatformInfo& platform = results.platforms[key.platform];
  const std::string start =
      fmt::format("{},{},{},{},{},{},{}", split_id(split), csv_text(platform.name),
                  role_id(platform.role), results.simulated(), describe(key.condition).id,
                  csv_number(key.budget.count > 0 ? missing : key.budget.percent), cell.labels);
  if (cell.repeats.empty()) {
    return fmt::format("{},,{},{}\n", start, std::string(metric_fields.size(), ','),
                       csv_text(cell.gap));
  }
  std::string rows;
  for (std::size_t i = 0; i < cell.repeats.size(); ++i) {
    rows += fmt::format("{},{},{}", start, i + 1, cell.repeats[i].rows);
    for (const MetricField& field : metric_fields) {
      rows += "," + csv_number(cell.repeats[i].*field.member);
    }
    rows += ",\n";
  }
  return rows;
}

}  // namespace

std::string Study::json() const {
  Json platforms = Json::array();
  for (const PlatformInfo& platform : results_->platforms) {
    platforms.append(platform_json(platform));
  }
  Json splits = Json::array();
  for (const SplitResults& split : results_->splits) splits.append(split_json(*results_, split));
  return Json::object()
      .set("format", "wattbridge-study")
      .set("format_version", study_format_version)
      .set("tool_version", version())
      .set("headline", headline())
      .set("simulated", results_->simulated())
      .set("pooled", results_->pooled)
      .set("options", options_json(results_->options))
      .set("notes", results_->notes)
      .set("warnings", results_->warnings)
      .set("platforms", std::move(platforms))
      .set("splits", std::move(splits))
      .text();
}

std::string Study::csv() const {
  std::string text =
      "split,platform,role,simulated,condition,label_percent,labels,repeat,test_rows";
  for (const MetricField& field : metric_fields) text.append(",").append(field.name);
  text += ",gap\n";
  for (const SplitResults& split : results_->splits) {
    for (const auto& [key, cell] : split.cells) text += csv_rows(*results_, split.split, key, cell);
  }
  return text;
}

}  // namespace wattbridge
