#include "model/model_report.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/model_json.hpp"

namespace wattbridge {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string input_table(std::span<const ModelInput> inputs) {
  Rows rows = {{"input", "peak", "labelled from", "to"}};
  for (const ModelInput& input : inputs) {
    rows.push_back({input.name});
    for (const double value : {input.peak, input.min, input.max}) {
      rows.back().push_back(fmt::format("{:.4g}", value));
    }
  }
  return text_table(rows, "lrrr");
}

}  // namespace

std::string short_id(std::string_view id) { return std::string(id.substr(0, 12)); }

std::string validation_phrase(const ModelInfo& info) {
  if (!info.validation) return "not validated";
  const Validation& validation = *info.validation;
  return fmt::format("MAPE {:.1f}%, RMSE {:.1f} W, cross-validated over {}",
                     validation.mape_percent, validation.rmse_w,
                     count_of(validation.groups, validation.split));
}

std::string model_report(const Model& model) {
  const ModelInfo& info = model.info();
  const Origin& origin = info.origin;
  Rows rows = {
      {"model", fmt::format("{}, id {}", method_name(info.method), short_id(model.id()))},
      {"GPU", fmt::format("{}, {:g} W", info.gpu.name, info.gpu.tdp_w)},
      {"origin", fmt::format("`{}` on {} with {}, seed {}, wattbridge {}", origin.command,
                             count_of(origin.rows, "row"), count_of(origin.labels, "label"),
                             origin.seed, origin.tool_version)},
  };
  for (const SourceModel& source : origin.sources) {
    rows.push_back({"source", fmt::format("{}, id {}", source.gpu, short_id(source.id))});
  }
  rows.push_back({"error", validation_phrase(info)});
  rows.push_back({"peaks", fmt::format("from the {}", origin.peaks)});
  if (info.preprocessing.window_s > 0 || info.preprocessing.lag_s > 0) {
    rows.push_back({"sensor", fmt::format("averages over {:g} s and lags by {:g} s",
                                          info.preprocessing.window_s, info.preprocessing.lag_s)});
  }
  for (const Fact& fact : estimator_in(model).describe()) rows.push_back({fact.name, fact.value});
  return fmt::format("{}\n{}", text_table(rows), input_table(info.inputs));
}

std::string model_report_json(const Model& model) {
  return model_content(model.info(), estimator_in(model), model.id())
      .erase("format")
      .erase(method_name(model.info().method))
      .text();
}

}  // namespace wattbridge
