#pragma once

#include <string>
#include <vector>

#include "read/gpu_checks.hpp"
#include "signal/aligner.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// Predicts a stream of batches, and keeps what the user should be told about it.
class Predictor {
 public:
  /// `columns` are those of the stream. Throws if the model can use none of them.
  Predictor(Model model, std::span<const std::string> columns);

  /// One prediction for each row of `batch`. In a time series, the counters are first aligned with
  /// the power sensor as they were for the fit.
  Predictions predict(const Samples& batch);

  /// The two halves of `predict`, for a caller that works on the aligned counters in between.
  void align(Samples& batch) { aligner_.align(batch); }
  Predictions predict_aligned(const Samples& batch);

  std::vector<std::string> warnings() const;

 private:
  Model model_;
  GpuMismatch mismatch_;
  Aligner aligner_;
  std::vector<std::string> absent_inputs_;
  std::size_t rows_ = 0;
  std::size_t out_of_range_ = 0;
  std::size_t unusable_ = 0;
};

}  // namespace wattbridge
