#pragma once

#include <vector>

#include "model/physical/physical_estimator.hpp"

namespace wattbridge::physical {

struct Choice {
  std::size_t row = 0;
  double remaining_sd = 0;  ///< Of log(watts) over all the rows, once this one is measured too.
};

/// The `count` of the `eligible` rows whose labels would most reduce the model's variance over all
/// of `rows`, best first. There must be that many. The time is linear in the rows.
std::vector<Choice> choose_rows(const PhysicalEstimator& estimator, const Samples& rows,
                                const std::vector<bool>& eligible, std::size_t count);

}  // namespace wattbridge::physical
