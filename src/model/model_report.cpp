#include "model/model_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/headed_model.hpp"
#include "model/model_json.hpp"

namespace wattbridge {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string input_table(std::span<const ModelInput> inputs) {
  Rows rows = {{"input", "usual maximum", "labelled from", "to"}};
  for (const ModelInput& input : inputs) {
    rows.push_back({input.name});
    for (const double value : {input.peak, input.min, input.max}) {
      rows.back().push_back(fmt::format("{:.4g}", value));
    }
  }
  return text_table(rows, "lrrr");
}

std::string heads_phrase(const Model& model, const Head& head) {
  const std::string whose =
      head.labels > 0 ? "of " + describe_board(head.board) : std::to_string(heads_of(model).size());
  return fmt::format("{}; a board with none is within {:.1f}%, as one standard deviation", whose,
                     100 * head.spread);
}

/// The boards that differ most from the part's model.
std::string head_table(std::vector<HeadSummary> heads) {
  constexpr std::size_t most_listed = 32;
  if (heads.empty()) return {};
  const std::size_t count = heads.size();
  std::ranges::stable_sort(heads, {}, [](auto& head) { return -std::abs(head.excess_percent); });
  heads.resize(std::min(count, most_listed));
  std::ranges::stable_sort(heads, {}, [](auto& head) { return -head.excess_percent; });
  Rows rows = {{"board", "labels", "over the part's model"}};
  for (const auto& [board, labels, excess_percent] : heads) {
    rows.push_back(
        {describe_board(board), std::to_string(labels), fmt::format("{:+.1f}%", excess_percent)});
  }
  std::string text = "\n" + text_table(rows, "lrr");
  if (count > most_listed) {
    text += fmt::format("{} differ less; --json lists them all\n",
                        count_of(count - most_listed, "other"));
  }
  return text;
}

Json heads_json(const std::vector<HeadSummary>& heads) {
  Json json = Json::array();
  for (const auto& [board, labels, excess_percent] : heads) {
    json.append(Json::object()
                    .set("host", board.host)
                    .set("device", board.device)
                    .set("device_uuid", board.uuid)
                    .set("labels", labels)
                    .set("excess_percent", excess_percent));
  }
  return json;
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
  rows.push_back({"usual maxima", fmt::format("from the {}", origin.peaks)});
  if (info.preprocessing.window_s > 0 || info.preprocessing.lag_s > 0) {
    rows.push_back({"sensor", fmt::format("averages over {:g} s and lags by {:g} s",
                                          info.preprocessing.window_s, info.preprocessing.lag_s)});
  }
  for (const Fact& fact : estimator_in(model).describe()) rows.push_back({fact.name, fact.value});
  if (const Head* head = head_of(model)) {
    rows.push_back({head->labels > 0 ? "board head" : "board heads", heads_phrase(model, *head)});
  }
  return fmt::format("{}\n{}{}", text_table(rows), input_table(info.inputs),
                     head_table(list_heads(model)));
}

std::string model_report_json(const Model& model) {
  Json json = model_content(model.info(), estimator_in(model), model.id());
  json.erase("format").erase(method_name(model.info().method));
  if (const Head* head = head_of(model)) {
    json.set("board_spread_percent", 100 * head->spread)
        .set("heads", heads_json(list_heads(model)));
  }
  return json.text();
}

}  // namespace wattbridge
