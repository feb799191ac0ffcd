#include "predict/scenario.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "model/base_column.hpp"
#include "model/inputs.hpp"
#include "model/upper_bound.hpp"
#include "predict/prediction_table.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/explain.hpp"

namespace wattbridge {
namespace {

bool sets(const ScenarioOptions& options, std::string_view name) {
  return std::ranges::count(options.settings, name, &Setting::name) > 0;
}

/// Whether the base's predictions no longer hold for the rows.
bool outdates_base(const Model& model, const ScenarioOptions& options) {
  return options.max_power_w ||
         options.settings.size() > (sets(options, base_column_of(model)) ? 1U : 0U);
}

double confidence_of(const ScenarioOptions& options) {
  return options.confidence.value_or(CapOptions().confidence);
}

void validate(const Model& model, const ScenarioOptions& options) {
  const std::vector<std::string> inputs = names_of(model.info().inputs);
  for (const Setting& setting : options.settings) {
    if (std::ranges::count(options.settings, setting.name, &Setting::name) > 1) {
      throw UsageError(fmt::format("{} is set twice", in_quotes(setting.name)));
    }
    if (std::ranges::count(inputs, setting.name) == 0) {
      throw Error(fmt::format("the model does not read {}, so setting it would change nothing",
                              in_quotes(setting.name)),
                  fmt::format("The model reads {}", printable(join(inputs))));
    }
  }
  if (options.max_power_w && !(*options.max_power_w > 0)) {
    throw UsageError(
        fmt::format("the most power is {} W, but it must be above 0", *options.max_power_w));
  }
  if (options.max_power_w && sets(options, column::sm_clock)) {
    throw UsageError("the clock cannot be both set and searched for",
                     "Give --set sm_clock_mhz=N or --max-power, not both");
  }
  if (options.confidence && !options.max_power_w) {
    throw UsageError("a confidence is given, but no most power for it to apply to",
                     "Give --max-power too. The interval is always one of 90%");
  }
  check_confidence(confidence_of(options));
  // These throw for a model that cannot do it, before any output is written.
  if (outdates_base(model, options)) {
    require_base(model, options.base);
    if (sets(options, base_column_of(model))) {
      throw UsageError("the base cannot be both set and asked again",
                       "Set it alone, or not at all");
    }
  }
  if (options.max_power_w) saw_one_clock(model);
  if (options.explain) explain(model, Samples());
}

std::vector<std::string> with_set_columns(std::vector<std::string> columns, const Model& model,
                                          const ScenarioOptions& options) {
  validate(model, options);
  for (const Setting& setting : options.settings) columns.push_back(setting.name);
  if (options.max_power_w) columns.emplace_back(column::sm_clock);
  return columns;
}

/// In whole milliwatts that sum to the written prediction. The largest part takes the rounding.
void add_breakdown(const Breakdown& parts, Samples& batch) {
  const std::array from = {&parts.idle_w, &parts.compute_w, &parts.memory_w, &parts.transfer_w};
  const std::array to = {batch.add_numbers("idle_w"), batch.add_numbers("compute_w"),
                         batch.add_numbers("memory_w"), batch.add_numbers("transfer_w")};
  const std::span<const double> watts = batch.numbers("predicted_w");
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const double total = std::round(watts[row] * 1000);
    double sum = 0;
    for (const auto* part : from) sum += (*part)[row];
    std::array<double, from.size()> milliwatts{};
    double left = total;
    for (std::size_t k = 0; k < from.size(); ++k) {
      milliwatts[k] = std::round(total * (*from[k])[row] / sum);
      left -= milliwatts[k];
    }
    *std::ranges::max_element(milliwatts) += left;
    for (std::size_t k = 0; k < to.size(); ++k) to[k][row] = milliwatts[k] / 1000;
  }
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  Setting setting = {std::string(text.substr(0, equals)), missing};
  if (equals != std::string_view::npos) {
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data() + equals + 1, end, setting.value).ptr != end) {
      setting.value = missing;
    }
  }
  if (!std::isfinite(setting.value)) {
    throw UsageError(fmt::format("cannot read the setting {}", in_quotes(text)),
                     "Write NAME=NUMBER, such as sm_clock_mhz=1200");
  }
  const ColumnSpec* spec = find_column(setting.name);
  if (spec != nullptr && spec->role == Role::counter &&
      (setting.value < spec->min || setting.value > spec->max)) {
    throw UsageError(fmt::format("{} is set to {}, but it must be from {} to {}", setting.name,
                                 setting.value, spec->min, spec->max));
  }
  return setting;
}

Scenario::Scenario(const Model& model, const std::vector<std::string>& columns,
                   ScenarioOptions options)
    : model_(model),
      options_(std::move(options)),
      predictor_(model, with_set_columns(columns, model, options_)),
      output_columns_(prediction_columns(columns)) {
  if (options_.max_power_w) output_columns_.emplace_back(column::sm_clock);
  if (options_.explain) {
    output_columns_.insert(output_columns_.end(),
                           {"idle_w", "compute_w", "memory_w", "transfer_w"});
  }
}

bool Scenario::changes_clock() const {
  return options_.max_power_w || sets(options_, column::sm_clock);
}

void Scenario::apply(Samples& batch) const {
  // The clock goes first, so that a counter that is also set keeps the value that it was given.
  const auto clock = std::ranges::find(options_.settings, column::sm_clock, &Setting::name);
  if (clock != options_.settings.end()) {
    batch =
        at_clocks(model_, batch, std::vector<double>(batch.size(), clock->value), options_.base);
  }
  for (const Setting& setting : options_.settings) {
    std::ranges::fill(batch.add_numbers(setting.name), setting.value);
  }
  if (options_.max_power_w) {
    const CapOptions cap = {.confidence = confidence_of(options_), .base = options_.base};
    batch = at_clocks(model_, batch, highest_clocks(model_, batch, *options_.max_power_w, cap),
                      options_.base);
  } else if (outdates_base(model_, options_)) {
    ask_base_again(model_, options_.base, batch);
  }
}

void Scenario::add_flags(std::span<const double> clocks_before, Predictions& predictions) const {
  const Flags always = saw_one_clock(model_) ? flag::one_clock : 0;
  const std::vector<double> bounds = upper_bounds(predictions, confidence_of(options_));
  for (std::size_t row = 0; row < predictions.flags.size(); ++row) {
    if (is_missing(bounds[row])) continue;
    Flags& flags = predictions.flags[row];
    flags |= always;
    // Without the clock that they were read at, the counters could not be shifted.
    if (clocks_before.empty() || is_missing(clocks_before[row])) flags |= flag::missing_counter;
    if (options_.max_power_w && bounds[row] > *options_.max_power_w) flags |= flag::over_power;
  }
}

void Scenario::run(Samples& batch) {
  predictor_.prepare(batch);
  const auto clocks = changes_clock() ? batch.numbers(column::sm_clock) : std::span<double>();
  const std::vector<double> clocks_before(clocks.begin(), clocks.end());
  apply(batch);
  Predictions predictions = predictor_.predict_prepared(batch);
  if (changes_clock()) add_flags(clocks_before, predictions);
  add_predictions(predictions, batch);
  if (options_.explain) add_breakdown(explain_prepared(model_, batch), batch);
}

std::vector<std::string> Scenario::warnings() const {
  std::vector<std::string> warnings = predictor_.warnings();
  if (changes_clock() && saw_one_clock(model_)) {
    warnings.emplace_back(
        "the model has no labels at different clocks, so the effect of the clock is not measured");
  }
  return warnings;
}

}  // namespace wattbridge
