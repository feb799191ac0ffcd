#include <fmt/core.h>

#include "core/text.hpp"
#include "io/json.hpp"
#include "wattbridge/evaluate.hpp"

namespace wattbridge {
namespace {

std::vector<std::string> table_row(const std::string& name, const Metrics& metrics) {
  return {name,
          std::to_string(metrics.rows),
          fmt::format("{:.1f}%", metrics.mape_percent),
          fmt::format("{:.1f} W", metrics.rmse_w),
          fmt::format("{:+.1f}%", metrics.energy_bias_percent),
          fmt::format("{:.0f}%", metrics.coverage_percent)};
}

Json metrics_json(const Metrics& metrics) {
  return Json::object()
      .set("rows", metrics.rows)
      .set("mape_percent", metrics.mape_percent)
      .set("rmse_w", metrics.rmse_w)
      .set("energy_bias_percent", metrics.energy_bias_percent)
      .set("coverage_percent", metrics.coverage_percent)
      .set("half_width_percent", metrics.half_width_percent);
}

}  // namespace

std::string Evaluation::report() const {
  std::vector<std::vector<std::string>> rows = {
      {"workload", "rows", "MAPE", "RMSE", "energy bias", "in interval"}};
  for (const auto& [name, metrics] : workloads) rows.push_back(table_row(name, metrics));
  if (!workloads.empty()) rows.emplace_back();
  rows.push_back(table_row("overall", overall));
  std::string text = text_table(rows, "lrrrrr");
  if (unlabelled_rows + unpredicted_rows > 0) {
    text += fmt::format("Not counted: {} with no label, {} with no prediction\n",
                        count_of(unlabelled_rows, "row"), count_of(unpredicted_rows, "row"));
  }
  if (simulated) text += "The samples are simulated\n";
  return text;
}

std::string Evaluation::json() const {
  Json by_workload = Json::array();
  for (const auto& [name, metrics] : workloads) {
    by_workload.append(metrics_json(metrics).set("workload", name));
  }
  return metrics_json(overall)
      .set("unlabelled_rows", unlabelled_rows)
      .set("unpredicted_rows", unpredicted_rows)
      .set("simulated", simulated)
      .set("warnings", warnings)
      .set("workloads", by_workload)
      .text();
}

}  // namespace wattbridge
