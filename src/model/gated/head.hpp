#pragma once

#include <optional>

#include "model/gated/mlp.hpp"

namespace wattbridge::gated {

struct HeadOptions {
  /// The target's descriptors as log-ratios to the source's. Raw ones would saturate every unit.
  std::vector<double> descriptors{};
  std::size_t channels = 6;
  bool gated = true;
  std::optional<double> lambda{};  ///< By default, the one with the lowest held-out MAPE.
  std::uint64_t seed = 0;
  Progress progress{};
};

/// Fits the residual `watts - base_watts` from the target's encoded counters, which may have
/// missing values. The head predicts that correction, and `held_out` is base plus correction.
CrossValidated<Mlp> fit_head(const Matrix& encoded, std::span<const double> base_watts,
                             std::span<const double> watts, std::span<const Fold> folds,
                             const HeadOptions& options);

}  // namespace wattbridge::gated
