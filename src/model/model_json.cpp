#include "model/model_json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "formats/gpu_json.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t most_inputs = 1000;

Json inputs_to_json(std::span<const ModelInput> inputs) {
  Json json = Json::array();
  for (const ModelInput& input : inputs) {
    json.append(Json::object()
                    .set("name", input.name)
                    .set("peak", input.peak)
                    .set("min", input.min)
                    .set("max", input.max)
                    .set("mean", input.mean));
  }
  return json;
}

std::vector<ModelInput> inputs_from_json(const JsonField& field) {
  constexpr double limit = largest_stored_number;
  const auto items = field.items();
  if (items.empty() || items.size() > most_inputs) {
    throw field.error(fmt::format("must have from 1 to {} entries", most_inputs));
  }
  std::vector<ModelInput> inputs;
  for (const JsonField& item : items) {
    ModelInput input{.name = item["name"].text(),
                     .peak = item["peak"].number(std::numeric_limits<double>::min(), limit),
                     .min = item["min"].number(-limit, limit),
                     .mean = item["mean"].number(-limit, limit)};
    input.max = item["max"].number(input.min, limit);
    if (input.name.empty() ||
        (!is_own_counter(input.name) && find_column(input.name)->role != Role::counter) ||
        std::ranges::count(inputs, input.name, &ModelInput::name) > 0) {
      throw item["name"].error(
          fmt::format("is {}, which is repeated or not a counter", in_quotes(input.name)));
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

Json preprocessing_to_json(const Preprocessing& preprocessing) {
  return Json::object().set("window_s", preprocessing.window_s).set("lag_s", preprocessing.lag_s);
}

Preprocessing preprocessing_from_json(const JsonField& field) {
  constexpr double longest_s = 3600;
  return {.window_s = field["window_s"].number(0, longest_s),
          .lag_s = field["lag_s"].number(0, longest_s)};
}

Json validation_to_json(const Validation& validation) {
  return Json::object()
      .set("split", validation.split)
      .set("groups", validation.groups)
      .set("rows", validation.rows)
      .set("mape_percent", validation.mape_percent)
      .set("rmse_w", validation.rmse_w);
}

Validation validation_from_json(const JsonField& field) {
  return {.split = field["split"].text(),
          .groups = field["groups"].count(),
          .rows = field["rows"].count(),
          .mape_percent = field["mape_percent"].number(),
          .rmse_w = field["rmse_w"].number()};
}

Json origin_to_json(const Origin& origin) {
  Json sources = Json::array();
  for (const SourceModel& source : origin.sources) {
    sources.append(Json::object().set("id", source.id).set("gpu", source.gpu));
  }
  return Json::object()
      .set("tool_version", origin.tool_version)
      .set("command", origin.command)
      .set("seed", origin.seed)
      .set("rows", origin.rows)
      .set("labels", origin.labels)
      .set("peaks", origin.peaks)
      .set("sources", sources);
}

Origin origin_from_json(const JsonField& field) {
  using Limits = std::numeric_limits<std::int64_t>;
  Origin origin{
      .tool_version = field["tool_version"].text(),
      .command = field["command"].text(),
      .seed = static_cast<std::uint64_t>(field["seed"].integer(Limits::min(), Limits::max())),
      .rows = field["rows"].count(),
      .labels = field["labels"].count(),
      .peaks = field["peaks"].text()};
  for (const JsonField& source : field["sources"].items()) {
    origin.sources.push_back({.id = source["id"].text(), .gpu = source["gpu"].text()});
  }
  return origin;
}

Method method_from_json(const JsonField& field) {
  try {
    return parse_method(field.text());
  } catch (const UsageError&) {
    throw field.error(fmt::format("is {}, which this release lacks", in_quotes(field.text())));
  }
}

}  // namespace

Json model_content(const ModelInfo& info, const Estimator& estimator, std::string_view id) {
  Json json =
      Json::object().set("format", model_format_name).set("format_version", model_format_version);
  if (!id.empty()) json.set("id", id);
  json.set("method", method_name(info.method))
      .set("gpu", gpu_to_json(info.gpu))
      .set("origin", origin_to_json(info.origin))
      .set("validation", info.validation ? validation_to_json(*info.validation) : Json())
      .set("preprocessing", preprocessing_to_json(info.preprocessing))
      .set("inputs", inputs_to_json(info.inputs))
      .set(method_name(info.method), estimator.to_json());
  return json;
}

ModelInfo model_info_from_json(const JsonField& root) {
  ModelInfo info{.method = method_from_json(root["method"]),
                 .gpu = gpu_from_json(root["gpu"]),
                 .inputs = inputs_from_json(root["inputs"]),
                 .preprocessing = preprocessing_from_json(root["preprocessing"]),
                 .origin = origin_from_json(root["origin"])};
  if (const auto field = root.find("validation")) info.validation = validation_from_json(*field);
  return info;
}

std::vector<double> stored_numbers(const JsonField& field, std::size_t size) {
  std::vector<double> values = field.numbers(size);
  if (std::ranges::any_of(values, [](double v) { return std::abs(v) > largest_stored_number; })) {
    throw field.error(fmt::format("holds a number beyond {}", largest_stored_number));
  }
  return values;
}

}  // namespace wattbridge
