#pragma once

#include <string>
#include <vector>

#include "wattbridge/fit_options.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Samples made ready for a fit, and what prediction must repeat.
struct Prepared {
  Samples samples;
  Preprocessing preprocessing;
  std::vector<std::string> notes;
};

Prepared prepare_for_fit(const Samples& samples, const FitOptions& options);

}  // namespace wattbridge
