#include "serve/predict_api.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/head.hpp"
#include "predict/scenario.hpp"
#include "serve/request.hpp"

namespace wattbridge::serve {
namespace {

using Rows = std::vector<std::size_t>;

ScenarioOptions read_options(const JsonField& root) {
  ScenarioOptions options;
  if (const auto set = root.find("set")) {
    for (const std::string& name : set->keys()) {
      options.settings.push_back(parse_setting(fmt::format("{}={}", name, (*set)[name].number())));
    }
  }
  options.max_power_w = optional_number(root, "max_power");
  options.confidence = optional_number(root, "confidence");
  return options;
}

/// The request's `gpu` and `device` stand for the rows that name no part and no board themselves.
void name_rows(const JsonField& root, Samples& rows) {
  const auto gpu = root.find("gpu");
  const auto device = root.find("device");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto lacks = [&](std::string_view name) { return rows.text_at(name, row).empty(); };
    const auto names_no_board = [&] {
      return lacks(column::device_uuid) && (lacks(column::host) || lacks(column::device));
    };
    if (device && lacks(column::gpu) && names_no_board()) {
      rows.add_text(column::device_uuid).set(row, device->text());
    }
    if (gpu && lacks(column::gpu)) rows.add_text(column::gpu).set(row, gpu->text());
    if (lacks(column::gpu) && names_no_board()) {
      throw root.error(fmt::format(
          "must have either gpu or device, since samples[{}] has no gpu, no device_uuid, and no "
          "host with a device",
          row));
    }
  }
}

std::map<std::uint32_t, Rows> rows_by_board(const Samples& rows) {
  static constexpr std::array names = {column::host, column::gpu, column::device,
                                       column::device_uuid};
  const RowKeys keys(rows, names);
  std::map<std::uint32_t, Rows> boards;
  for (std::size_t row = 0; row < rows.size(); ++row) boards[keys.of_row[row]].push_back(row);
  return boards;
}

/// The first value of each counter.
Counters counters_in(const Samples& rows) {
  Counters counters;
  for (std::size_t k = 0; k < counter_count; ++k) {
    const auto values = rows.numbers(counter_specs()[k].name);
    const auto first = std::ranges::find_if_not(values, is_missing);
    if (first != values.end()) counters.values[k] = *first;
  }
  return counters;
}

Reply no_model_reply(const BoardName& board, const Counters& counters, std::size_t row) {
  if (is_missing(counters.activity())) {
    return error_reply(
        400, fmt::format("samples[{}] has no counter of activity, such as gr_active", row));
  }
  return error_reply(404, board.gpu.empty()
                              ? fmt::format("there is no model of device {}; give its gpu too",
                                            in_quotes(board.key()))
                              : fmt::format("there is no model of GPU {}", in_quotes(board.gpu)));
}

Json prediction_json(const Samples& rows, std::size_t row, const Model& model, bool with_clock) {
  Json json = Json::object();
  for (const char* name : {"predicted_w", "low_w", "high_w"}) {
    json.set(name, rows.number_at(name, row));
  }
  if (with_clock) json.set(column::sm_clock, rows.number_at(column::sm_clock, row));
  Json flags = Json::array();
  for (const std::string_view name : split(rows.text_at("flags", row), ';')) {
    if (!name.empty()) flags.append(name);
  }
  json.set("flags", std::move(flags));
  return std::move(json.set("gpu", model.info().gpu.name).set("model_id", model.id()));
}

/// The value that all of `values` share, or null.
Json if_shared(const std::set<std::string>& values) {
  return values.size() == 1 ? Json(*values.begin()) : Json();
}

}  // namespace

Reply answer_predict(std::string_view body, const ModelFinder& find_model,
                     std::span<const std::string> own_counters) {
  const Json json = Json::parse(body, "request");
  const JsonField root(
      json, "request",
      R"(Send {"gpu": "t4", "samples": [{"gr_active": 0.9, "dram_active": 0.4}]})");
  refuse_unknown_keys(root, {"gpu", "device", "samples", "set", "max_power", "confidence"});
  const ScenarioOptions options = read_options(root);
  Samples samples = read_rows(root["samples"], own_counters);
  name_rows(root, samples);

  std::vector<Json> predictions(samples.size());
  std::set<std::string> parts;
  std::set<std::string> model_ids;
  std::set<std::string> warnings;
  for (const auto& [key, places] : rows_by_board(samples)) {
    Samples rows = samples.select(places);
    const BoardName board = board_in_row(rows, 0);
    const Counters counters = counters_in(rows);
    const std::optional<Model> model = find_model(board, counters);
    if (!model) return no_model_reply(board, counters, places.front());
    // The daemon's --gpu stands for every name that the catalogue lacks.
    if (lookup_gpu(board.gpu) == nullptr) rename_part(rows, model->info().gpu);
    Scenario scenario(*model, rows.column_names(), options);
    scenario.run(rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      predictions[places[row]] =
          prediction_json(rows, row, *model, options.max_power_w.has_value());
    }
    parts.insert(model->info().gpu.name);
    model_ids.insert(model->id());
    for (std::string& warning : scenario.warnings()) warnings.insert(std::move(warning));
  }
  return json_reply(200, Json::object()
                                 .set("gpu", if_shared(parts))
                                 .set("model_id", if_shared(model_ids))
                                 .set("predictions", predictions)
                                 .set("warnings", std::vector(warnings.begin(), warnings.end()))
                                 .compact_text() +
                             "\n");
}

}  // namespace wattbridge::serve
