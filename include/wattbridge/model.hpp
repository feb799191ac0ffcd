#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wattbridge/flags.hpp"
#include "wattbridge/model_info.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// One column per entry of `ModelInfo::inputs`, in that order and in the sample table's units.
/// Each has one value per row, or is empty if the column is absent.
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
  /// The method's own part, which is internal to the library.
  const Estimator& estimator() const;

  void predict(InputColumns inputs, const PredictionBuffers& out) const;  ///< On this thread.
  /// One prediction for each row as it is, with inputs matched by name. Large tables use all cores.
  Predictions predict(const Samples& samples) const;

  /// The views of `samples` that `predict` takes.
  std::vector<std::span<const double>> input_columns(const Samples& samples) const;
  /// The inputs outside the schema, which a reader must be told to keep.
  std::vector<std::string> extra_columns() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace wattbridge
