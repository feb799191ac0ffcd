#pragma once

#include <cstdint>
#include <span>

#include "model/gated/booster.hpp"
#include "model/gated/tree_ensemble.hpp"
#include "numeric/folds.hpp"
#include "wattbridge/fit_options.hpp"

namespace wattbridge::gated {

/// Boosts for a fixed number of rounds.
TreeEnsemble boost(const Matrix& features, std::span<const double> watts, std::size_t rounds,
                   std::uint64_t seed, double learning_rate = default_learning_rate);

/// Boosts on every fold at once until the held-out error stops falling, then on all rows for the
/// best number of rounds. With no folds it takes 300.
CrossValidated<TreeEnsemble> boost_with_early_stopping(const Matrix& features,
                                                       std::span<const double> watts,
                                                       std::span<const Fold> folds,
                                                       std::uint64_t seed,
                                                       const Progress& progress = {});

}  // namespace wattbridge::gated
