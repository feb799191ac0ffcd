#pragma once

#include "study/shared_fits.hpp"

namespace wattbridge {

/// Tries each target in every setting that differs for it. A target's first result is in the
/// study's own setting, and one that has no pool has no result.
std::vector<SettingResult> search_claims(SharedFits& fits, const StudyResults& results,
                                         const SplitResults& split);

}  // namespace wattbridge
