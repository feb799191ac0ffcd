#pragma once

#include <functional>
#include <span>
#include <vector>

namespace wattbridge {

/// Returns the loss at `point` and writes its gradient there.
using Objective = std::function<double(std::span<const double> point, std::span<double> gradient)>;

struct MinimiseOptions {
  int max_iterations = 200;
  /// Stop once ten iterations improve the loss by less than this share of it.
  double tolerance = 1e-5;
};

/// L-BFGS from `start`. It returns the best point that it met, even if a line search fails.
std::vector<double> minimise(const Objective& objective, std::vector<double> start,
                             const MinimiseOptions& options = {});

}  // namespace wattbridge
