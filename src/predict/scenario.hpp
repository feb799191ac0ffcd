#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predict/predictor.hpp"
#include "wattbridge/what_if.hpp"

namespace wattbridge {

struct Setting {
  std::string name;
  double value = 0;
};

/// Reads NAME=VALUE. Throws UsageError.
Setting parse_setting(std::string_view text);

struct ScenarioOptions {
  /// Inputs to replace in every row. The other counters follow a change of the SM clock.
  std::vector<Setting> settings{};
  /// Predict each row at the highest SM clock that stays within these watts.
  std::optional<double> max_power_w{};
  /// How probable that must be. By default it is that of `CapOptions`.
  std::optional<double> confidence{};
  bool explain = false;
  BaseFunction base{};
};

/// Turns batches of samples into the rows that `predict` writes.
class Scenario {
 public:
  /// `columns` are those of the stream. Throws if the model cannot answer what is asked.
  Scenario(const Model& model, const std::vector<std::string>& columns, ScenarioOptions options);

  const std::vector<std::string>& output_columns() const { return output_columns_; }
  /// Adds to `batch` those of `output_columns` that it lacks.
  void run(Samples& batch);
  std::vector<std::string> warnings() const;

 private:
  bool changes_clock() const;
  void apply(Samples& batch) const;
  void add_flags(std::span<const double> clocks_before, Predictions& predictions) const;

  Model model_;
  ScenarioOptions options_;
  Predictor predictor_;
  std::vector<std::string> output_columns_;
};

}  // namespace wattbridge
