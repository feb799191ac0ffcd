#pragma once

#include <map>
#include <string>
#include <vector>

#include "read/gpu_checks.hpp"
#include "signal/aligner.hpp"
#include "signal/cleaner.hpp"
#include "wattbridge/explain.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// Predicts a stream of batches, and keeps what the user should be told about it.
class Predictor {
 public:
  /// `columns` are those of the stream. Throws if the model can use none of them.
  Predictor(Model model, std::span<const std::string> columns);
  explicit Predictor(Model model);

  /// One prediction for each row of `batch`. Rows that no reader has cleaned are cleaned, and in a
  /// time series the counters are aligned with the power sensor as they were for the fit. Throws
  /// if the rows name another part than the model's.
  Predictions predict(const Samples& batch);

  /// The two halves of `predict`, for a caller that works on the counters in between.
  void prepare(Samples& batch);
  Predictions predict_prepared(const Samples& batch);

  std::vector<std::string> warnings() const;

 private:
  void complete_uuids(Samples& batch);
  void note_headless(const Samples& batch, std::span<const Flags> flags);
  void note_ranges(const Samples& batch, std::span<const Flags> flags);

  Model model_;
  GpuMismatch mismatch_;
  Cleaner cleaner_;
  ReadReport cleaning_;
  Aligner aligner_;
  std::vector<std::string> absent_inputs_;
  std::size_t rows_ = 0;
  std::size_t out_of_range_ = 0;
  std::size_t unusable_ = 0;
  std::size_t headless_ = 0;
  std::string first_headless_;
  std::map<std::pair<std::string, std::string>, std::string> last_uuids_;  ///< By host and index.
  /// The reading that lay furthest outside the labels' range, as a share of its input's peak.
  struct {
    double distance = 0;
    double reading = 0;
    std::size_t input = 0;
  } furthest_;
};

/// `explain` for rows that a predictor has prepared.
Breakdown explain_prepared(const Model& model, const Samples& samples);

}  // namespace wattbridge
