#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// Told how far long work has come. `total` is 0 when unknown. Throwing cancels the work.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

/// The peak of each counter by name, in the counter's own unit.
using Peaks = std::map<std::string, double, std::less<>>;

enum class BaseKind { trees, mlp };

/// Settings of the paper's method.
struct GatedOptions {
  /// The regressor that `train` fits.
  BaseKind base = BaseKind::trees;
  /// For `train`: an XGBoost JSON model of the encoded inputs, used instead of fitting one.
  std::string base_model{};
  /// For `adapt`, with either method: a column of the caller's own predictions in watts. The gated
  /// head corrects it, and the default method weighs it. Rows to predict should have it too.
  std::string base_column{};
  /// For `adapt`: multiply the base by the target's TDP over the source's.
  bool scale_base = false;
  /// For `adapt`: the weight of the L2 term. By default validation chooses it.
  std::optional<double> lambda{};
};

struct FitOptions {
  /// By default `adapt` takes the method of its sources, and otherwise both use the default one.
  std::optional<Method> method{};
  std::uint64_t seed = 0;
  /// Peaks from a calibration run. Counters not named here get theirs from the samples.
  Peaks peaks{};
  /// Columns outside the schema to use as counters.
  std::vector<std::string> extra_counters{};
  /// Counters to leave out.
  std::vector<std::string> without{};
  bool align = true;    ///< In a time series, align the counters with the power sensor.
  bool windows = true;  ///< Reduce a time series to its stable windows.
  GatedOptions gated{};
  Progress progress{};
};

/// Throws UsageError if the options make no sense, whatever the data.
void validate(const FitOptions& options);

}  // namespace wattbridge
