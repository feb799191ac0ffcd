#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wattbridge/gpu.hpp"
#include "wattbridge/preprocessing.hpp"

namespace wattbridge {

enum class Method {
  physical,  ///< Idle, memory and per-unit power over a voltage curve, with a learned correction.
  gated,     ///< The paper's frozen base with a gated residual head.
};

std::string_view method_name(Method method);
/// Throws UsageError for an unknown name.
Method parse_method(std::string_view name);

/// A column that a model reads, in the column's own unit.
struct ModelInput {
  std::string name{};
  double peak = 1;  ///< What the encoding divides by.
  /// The range and mean over the labelled rows, or over all rows where no label has a value.
  double min = 0;
  double max = 0;
  double mean = 0;
};

/// Error on labels that each fit was kept from, in cross-validation.
struct Validation {
  std::string split{};  ///< What was held out: "workload", "run", "time block" or "row block".
  std::size_t groups = 0;
  std::size_t rows = 0;
  double mape_percent = 0;
  double rmse_w = 0;
};

/// A model that another was adapted from.
struct SourceModel {
  std::string id{};
  std::string gpu{};
};

/// How a model came to be. It holds no date, so that equal input gives an equal file.
struct Origin {
  std::string tool_version{};
  std::string command{};  ///< "train" or "adapt".
  std::uint64_t seed = 0;
  std::size_t rows = 0;
  std::size_t labels = 0;
  std::string peaks{};  ///< Where the peaks come from: "samples" or "calibration".
  std::vector<SourceModel> sources{};
};

/// What every model says of itself, whatever its method.
struct ModelInfo {
  Method method = Method::physical;
  Gpu gpu{};
  std::vector<ModelInput> inputs{};
  Preprocessing preprocessing{};
  std::optional<Validation> validation{};  ///< Absent when the labels were too few.
  Origin origin{};
};

}  // namespace wattbridge
