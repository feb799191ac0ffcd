#pragma once

// What a study found, in sentences.

#include <string>
#include <vector>

#include "study/results.hpp"

namespace wattbridge {

/// The targets that the headline speaks of: those with a result, or the first of mixed families.
std::vector<std::size_t> headline_targets(const StudyResults& results);

/// One sentence in two parts, of which a page stresses the first.
struct Headline {
  std::string claim;
  std::string rest;
};

/// The default method's error against the others', on the first split.
Headline headline(const StudyResults& results);

/// What the ± of a figure stands for.
std::string repeats_legend(const StudyResults& results);

/// How much kinder random rows are than unseen workloads. Empty unless both were run.
std::string split_finding(const StudyResults& results);

/// Whether the gated method's gain over Direct-transfer grows with architectural distance.
std::string distance_finding(const StudyResults& results, const SplitResults& split);

}  // namespace wattbridge
