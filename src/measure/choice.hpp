#pragma once

#include <optional>
#include <vector>

#include "measure/run.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// The counters to expect of each run, scaled and summed from the rows of `measured` where its
/// parts ran alone. A run with a part that has no such row is missing throughout.
Samples forecast(const std::vector<Run>& runs, const Samples& measured);

/// The index of the run that would remove the most of `model`'s variance over all of them, if any
/// can be forecast. The single most uncertain run is often an oddity that says little of the rest.
std::optional<std::size_t> most_informative(const std::vector<Run>& runs, const Samples& measured,
                                            const Model& model);

}  // namespace wattbridge
