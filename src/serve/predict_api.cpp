#include "serve/predict_api.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/json.hpp"

namespace wattbridge::serve {
namespace {

void read_sample(const JsonField& sample, std::size_t row, PredictRequest& request) {
  const auto specs = counter_specs();
  for (const std::string& name : sample.keys()) {
    const auto spec = std::ranges::find(specs, name, &ColumnSpec::name);
    if (spec == specs.end()) {
      throw sample.error(
          fmt::format("has {}, which is not a counter of the sample table", in_quotes(name)));
    }
    const auto cell = sample.find(name);
    if (!cell) continue;
    const double value = cell->number(spec->min, spec->max);
    request.samples.add_numbers(name)[row] = value;
    double& first = request.counters.values[spec - specs.begin()];
    if (is_missing(first)) first = value;
  }
}

Json flags_json(Flags flags) {
  Json names = Json::array();
  const std::string joined = flag_names(flags);
  for (const std::string_view name : split(joined, ';')) {
    if (!name.empty()) names.append(name);
  }
  return names;
}

}  // namespace

PredictRequest parse_predict_request(std::string_view body) {
  const Json json = Json::parse(body, "request");
  const JsonField root(
      json, "request",
      R"(Send {"gpu": "t4", "samples": [{"gr_active": 0.9, "dram_active": 0.4}]})");
  for (const std::string& key : root.keys()) {
    if (key != "gpu" && key != "device" && key != "samples") {
      throw root.error(fmt::format("has the unknown key {}", in_quotes(key)));
    }
  }
  PredictRequest request;
  if (const auto gpu = root.find("gpu")) request.gpu = gpu->text();
  if (const auto device = root.find("device")) request.device = device->text();
  if (request.gpu.empty() == request.device.empty()) {
    throw root.error("must have either gpu or device");
  }
  const std::vector<JsonField> samples = root["samples"].items();
  if (samples.empty() || samples.size() > max_predict_rows) {
    throw root["samples"].error("must have from 1 to " + count_of(max_predict_rows, "row"));
  }
  request.samples.resize(samples.size());
  for (std::size_t row = 0; row < samples.size(); ++row) read_sample(samples[row], row, request);
  return request;
}

std::string predict_reply(const Model& model, const Samples& samples) {
  const Predictions predictions = model.predict(samples);
  Json rows = Json::array();
  for (std::size_t row = 0; row < samples.size(); ++row) {
    rows.append(Json::object()
                    .set("predicted_w", predictions.watts[row])
                    .set("low_w", predictions.low_w[row])
                    .set("high_w", predictions.high_w[row])
                    .set("flags", flags_json(predictions.flags[row])));
  }
  return Json::object()
             .set("gpu", model.info().gpu.name)
             .set("model_id", model.id())
             .set("predictions", std::move(rows))
             .compact_text() +
         "\n";
}

}  // namespace wattbridge::serve
