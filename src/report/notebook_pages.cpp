#include "report/notebook_pages.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/model_report.hpp"
#include "report/charts.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::report {
namespace {

std::string window_figure(double value, std::string_view unit = {}) {
  if (is_missing(value)) return "unknown";
  const std::string digits =
      value < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
  return unit.empty() ? digits : fmt::format("{} {}", digits, unit);
}

std::string window_device_name(const DeviceFigures& device) {
  return fmt::format("{} {}{}{}", device.device, device.gpu,
                     device.slices.empty() ? "" : ", slice ", device.slices);
}

Html window_tiles(const Measurement& result) {
  Html all = tile(window_figure(result.mean_w(), "W"), "Mean power", "blue") +
             tile(window_figure(result.above_idle_j, "J"), "Above idle", "ink");
  for (const auto& [unit, count] : result.counts) {
    all += tile(window_figure(result.per(unit), "J"),
                fmt::format("For each of {} {}", window_figure(count), unit), "ink");
  }
  if (!is_missing(result.cpu_j)) all += tile(window_figure(result.cpu_j, "J"), "CPUs", "grey");
  if (!is_missing(result.ram_j)) all += tile(window_figure(result.ram_j, "J"), "RAM", "grey");
  return tiles(all);
}

Html window_devices(const Measurement& result) {
  if (result.devices.empty()) return {};
  Table all{.title = "Devices", .heading = {"Device", "J", "90% interval", "Mean W", "Peak W"}};
  for (const DeviceFigures& device : result.devices) {
    all.rows.push_back({{window_device_name(device)},
                        {window_figure(device.energy_j)},
                        {window_figure(device.low_j) + " to " + window_figure(device.high_j)},
                        {window_figure(device.mean_w())},
                        {window_figure(device.peak_w)}});
  }
  return table(all);
}

Html window_power(const Measurement& result, const Samples& samples) {
  const auto times = samples.numbers(column::timestamp);
  Html panels;
  for (const DeviceFigures& device : result.devices) {
    Series trace{Mark::trace, "blue"};
    double highest_w = 0;
    for (std::size_t row = 0; row < times.size(); ++row) {
      const double watts = samples.number_at(column::power, row);
      if (samples.text_at(column::device_uuid, row) != device.uuid || is_missing(watts)) continue;
      trace.points.push_back({times[row] - times[0], watts});
      highest_w = std::max(highest_w, watts);
    }
    if (trace.points.size() < 2) continue;
    panels += panel(window_device_name(device), "Watts of the whole board",
                    xy_chart({Axis::covering(0, trace.points.back().x),
                              Axis::covering(0, highest_w),
                              "Seconds",
                              {trace}}));
  }
  return grid(panels);
}

/// The prediction over one input's labelled range, with every other input at its mean.
Series model_response(const Model& model, std::size_t varied) {
  constexpr std::size_t steps = 12;
  const std::vector<ModelInput>& inputs = model.info().inputs;
  std::vector<std::vector<double>> values;
  values.reserve(inputs.size());
  for (const ModelInput& input : inputs) values.emplace_back(steps + 1, input.mean);
  for (std::size_t k = 0; k <= steps; ++k) {
    values[varied][k] =
        std::lerp(inputs[varied].min, inputs[varied].max, static_cast<double>(k) / steps);
  }
  const std::vector<std::span<const double>> columns(values.begin(), values.end());
  Predictions predicted;
  model.predict(columns, predicted.buffers(steps + 1));
  Series curve{Mark::trace, "blue"};
  for (std::size_t k = 0; k <= steps; ++k) {
    curve.points.push_back(
        {values[varied][k], predicted.watts[k], predicted.low_w[k], predicted.high_w[k]});
  }
  return curve;
}

/// Only the inputs that move the prediction most get a chart.
Html model_responses(const Model& model) {
  constexpr std::size_t most_inputs = 6;
  const std::vector<ModelInput>& inputs = model.info().inputs;
  std::vector<std::tuple<double, std::size_t, Series>> curves;
  double highest_w = 0;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (!(inputs[k].max > inputs[k].min)) continue;
    Series curve = model_response(model, k);
    const auto [least, most] = std::ranges::minmax(curve.points, {}, &Point::y);
    if (!(most.y > least.y)) continue;
    highest_w = std::fmax(highest_w, std::fmax(most.y, most.high));
    curves.emplace_back(most.y - least.y, k, std::move(curve));
  }
  std::ranges::stable_sort(curves, {}, [](const auto& curve) { return -std::get<0>(curve); });
  Html panels;
  for (const auto& [rise_w, k, curve] :
       std::span(curves).first(std::min(curves.size(), most_inputs))) {
    panels += panel(inputs[k].name, "Watts, with the other inputs at their means",
                    xy_chart({Axis::covering(inputs[k].min, inputs[k].max),
                              Axis::covering(0, highest_w),
                              inputs[k].name,
                              {curve},
                              130}));
  }
  return grid(panels);
}

}  // namespace

std::string window_page(const Measurement& result, const Samples& samples) {
  const std::string time = window_figure(result.seconds, "s");
  Headline headline{"No energy is known", fmt::format(" for these {}.", time)};
  if (!is_missing(result.energy_j)) {
    headline = {fmt::format("{} in {}", window_figure(result.energy_j, "J"), time),
                fmt::format(", with a 90% interval of {} to {}.", window_figure(result.low_j),
                            window_figure(result.high_j, "J"))};
  }
  const std::string what = result.windows == 1 ? "window" : count_of(result.windows, "window");
  return page(
      {.title = result.name.empty() ? what : what + ": " + result.name, .headline = headline},
      window_tiles(result), window_power(result, samples) + window_devices(result));
}

std::string model_page(const Model& model) {
  const ModelInfo& info = model.info();
  Table inputs{.title = "Inputs",
               .heading = {"Input", "Labelled from", "To", "Mean", "Usual maximum"}};
  for (const ModelInput& input : info.inputs) {
    auto& row = inputs.rows.emplace_back(1, TableCell{input.name});
    for (const double value : {input.min, input.max, input.mean, input.peak})
      row.push_back({fmt::format("{:.4g}", value)});
  }
  return page(
      {.title = "model " + short_id(model.id()),
       .headline = {fmt::format("A {} model of {}", method_name(info.method), info.gpu.name),
                    fmt::format(", from {}: {}.", count_of(info.origin.labels, "label"),
                                validation_phrase(info))}},
      {}, model_responses(model) + folded("Every input", table(inputs)));
}

}  // namespace wattbridge::report
