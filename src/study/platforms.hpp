#pragma once

#include <span>
#include <vector>

#include "study/results.hpp"

namespace wattbridge {

/// The study's input, checked and in the order of `StudyResults::platforms`.
struct Roster {
  std::vector<const Platform*> given;
  std::vector<Samples> usable;  ///< The board rows that have counters.
};

/// Fills in the platforms of `results`, whether they are pooled, and notes and warnings on them.
Roster enrol(std::span<const Platform> sources, std::span<const Platform> targets,
             StudyResults& results);

/// Whether two tables look as if one set-up measured both: each is real or each is simulated, and
/// they share most of their counters. Errors from different set-ups are not comparable.
bool same_family(const PlatformInfo& a, const PlatformInfo& b);

}  // namespace wattbridge
