#pragma once

#include <vector>

#include "model/physical/physical_estimator.hpp"
#include "wattbridge/suggest.hpp"

namespace wattbridge::physical {

/// The `count` of the `eligible` rows whose labels would most reduce the model's variance over all
/// of `rows`, best first. There must be that many. The time is linear in the rows.
std::vector<Suggestion> choose_rows(const PhysicalEstimator& estimator, const Samples& rows,
                                    const std::vector<bool>& eligible, std::size_t count);

}  // namespace wattbridge::physical
