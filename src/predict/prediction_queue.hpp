#pragma once

#include <map>
#include <vector>

#include "core/counters.hpp"
#include "signal/aligner.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// A model's figure for one row. Errors are standard deviations, as shares of the watts.
struct RowPrediction {
  double watts = missing;
  double low_w = missing;
  double high_w = missing;
  double systematic_sd = missing;
  double noise_sd = missing;
  Flags flags = 0;
};

/// Gathers the rows of boards that have different models, to call each model once.
class PredictionQueue {
 public:
  /// A board's counters as `Predictor` would pass them to the model, given its earlier ones.
  Counters aligned(const Model& model, Aligner::History& history, double time_s, Counters counters);
  /// `answer` is filled by `run`, and must stay where it is until then.
  void add(const Model& model, const Counters& counters, RowPrediction& answer,
           double limit_w = missing);
  void run();

 private:
  struct Pending {
    explicit Pending(const Model& given);

    Model model;
    std::vector<std::size_t> positions;  ///< Of its inputs in `Counters::values`.
    std::optional<Aligner> aligner;
    std::vector<std::vector<double>> columns;  ///< Its inputs, then the power limit.
    std::vector<RowPrediction*> answers;
    bool is_in_use = true;
  };

  Pending& pending_for(const Model& model);

  std::map<const ModelInfo*, Pending> models_;
};

/// One row as it is.
RowPrediction predict_row(const Model& model, const Counters& counters);

}  // namespace wattbridge
