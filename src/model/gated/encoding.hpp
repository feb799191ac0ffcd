#pragma once

#include <span>
#include <string>
#include <vector>

#include "numeric/matrix.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::gated {

/// Turns counters into shares of their peaks, clipped to 1. Clocks may pass 1, because a board
/// that runs faster than it did in calibration really draws more.
class Encoder {
 public:
  struct Range {
    double low;
    double high;
  };

  explicit Encoder(std::span<const ModelInput> inputs);

  std::size_t size() const { return inputs_.size(); }
  std::span<const ModelInput> inputs() const { return inputs_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Range>& ranges() const { return ranges_; }

  /// One column per input. What is missing stays missing.
  Matrix encode(InputColumns columns, std::size_t rows) const;
  Matrix encode(const Samples& samples) const;

 private:
  std::vector<ModelInput> inputs_;
  std::vector<std::string> names_;
  std::vector<Range> ranges_;
};

/// The counters that a regressor was fitted on, and what stands in for each where it is missing.
/// Trees that never met a missing value would treat it like an extreme one, so none reaches them.
struct FeatureLayout {
  std::vector<std::string> counters;
  std::vector<double> fills;

  /// For the columns of `encoded`, with each one's mean as its fill.
  static FeatureLayout of(std::vector<std::string> counters, const Matrix& encoded);

  /// The counters, then the five descriptors.
  std::vector<std::string> feature_names() const;

  /// Where each counter is among `names`; `names.size()` where it is not.
  std::vector<std::size_t> positions_in(std::span<const std::string> names) const;

  /// The paper's z = [u; a]: the columns of `encoded` at `positions`, then the raw descriptors.
  /// With `keep_gaps`, only a counter that has no position is filled.
  Matrix features(const Matrix& encoded, std::span<const std::size_t> positions,
                  const Descriptors& gpu, bool keep_gaps = false) const;
  /// The same for `samples`, as encoded by `encoder`.
  Matrix features(const Encoder& encoder, const Samples& samples, const Gpu& gpu,
                  bool keep_gaps = false) const;
};

}  // namespace wattbridge::gated
