#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wattbridge/gpu.hpp"
#include "wattbridge/samples.hpp"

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

/// What to know about one prediction: any of the bits in `flag`. More may be added.
using Flags = std::uint32_t;

namespace flag {
/// An input of the model has no value in this row, so the interval is wider.
inline constexpr Flags missing_counter = 1U << 0U;
/// An input is outside the range that the model's labels cover.
inline constexpr Flags out_of_range = 1U << 1U;
/// No prediction: the row has none of the counters that the model needs.
inline constexpr Flags no_counters = 1U << 2U;
/// No prediction: the row is a MIG slice, and a model describes a whole board.
inline constexpr Flags slice = 1U << 3U;
/// The model was fitted with no label from its GPU, so the prediction rests on priors alone.
inline constexpr Flags no_labels = 1U << 4U;
/// The clock was changed for a what-if, but the model has no labels at different clocks.
inline constexpr Flags one_clock = 1U << 5U;
/// A clock under a given power was asked for, and even the lowest is over it.
inline constexpr Flags over_power = 1U << 6U;
}  // namespace flag

/// The names of the bits that are set, separated by ';'.
std::string flag_names(Flags flags);

/// One column per entry of `ModelInfo::inputs`, in that order and in the sample table's units.
/// Each has one value per row, or is empty if absent. `power_limit_w` may follow as a last column.
using InputColumns = std::span<const std::span<const double>>;

/// Where predictions go. `watts` sets the number of rows; the others match it or are left empty.
/// A row with no prediction is missing in every number, and its flags say why.
struct PredictionBuffers {
  std::span<double> watts{};
  std::span<double> low_w{};  ///< The ends of the 90% interval.
  std::span<double> high_w{};
  std::span<Flags> flags{};
  /// The error as standard deviations of log(watts): the part that rows of one workload share,
  /// which no averaging removes, and the part that is independent from row to row.
  std::span<double> systematic_sd{};
  std::span<double> noise_sd{};
};

/// Predictions that own their memory, one value per row in each vector.
struct Predictions {
  std::vector<double> watts;
  std::vector<double> low_w;
  std::vector<double> high_w;
  std::vector<Flags> flags;
  std::vector<double> systematic_sd;
  std::vector<double> noise_sd;

  /// Sizes every vector for `rows`, and returns views of them.
  PredictionBuffers buffers(std::size_t rows);
};

class Estimator;

/// A fitted power model of one GPU. It is immutable, cheap to copy, and safe to share by threads.
class Model {
 public:
  /// For fitters and the model file. Users get a model from `train`, `adapt` or `load_model`.
  Model(ModelInfo info, std::shared_ptr<const Estimator> estimator, std::string id = {});

  const ModelInfo& info() const;
  /// A hash of the content: 64 hexadecimal digits that equal models share.
  const std::string& id() const;

  void predict(InputColumns inputs, const PredictionBuffers& out) const;  ///< On this thread.
  /// One prediction for each row, with inputs matched by name, as the `predict` command gives it:
  /// cleaned, and in a time series aligned with the sensor. Large tables use all cores.
  Predictions predict(const Samples& samples) const;

  /// The views of `samples` that `predict` takes.
  std::vector<std::span<const double>> input_columns(const Samples& samples) const;
  /// The inputs outside the schema, which a reader must be told to keep.
  std::vector<std::string> extra_columns() const;

 private:
  friend const Estimator& estimator_in(const Model& model);

  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace wattbridge
