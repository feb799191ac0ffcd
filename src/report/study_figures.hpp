#pragma once

#include "report/html.hpp"
#include "study/results.hpp"

namespace wattbridge::report {

std::string_view colour_of(Condition condition);

/// The paper's Figure 2: each condition's MAPE on each target.
Html accuracy_figure(const StudyResults& results, const SplitResults& split);

// These span the splits.

/// The paper's Figure 3, and the same against small counts of labels.
Html curve_figure(const StudyResults& results);
Html distance_figure(const StudyResults& results);
Html coverage_figure(const StudyResults& results);

Html agreement_figure(const StudyResults& results, const SplitResults& split);
Html workload_figure(const StudyResults& results, const SplitResults& split);

}  // namespace wattbridge::report
