#pragma once

// The paper's claims, and the settings in which a study tests them.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "study/conditions.hpp"

namespace wattbridge {

/// A figure that the paper reports for the gated method, and the bound that all its targets meet.
struct Claim {
  enum class Measure { error, points_behind, reduction, points_ahead, points_apart };

  std::string_view id;  ///< In JSON, where it never changes.
  std::string_view title;
  Measure measure;
  Condition other;  ///< What Gated is compared with.
  double bound;

  bool is_upper_bound() const {
    return measure != Measure::reduction && measure != Measure::points_ahead;
  }
  /// How far a figure is on the right side of the bound. The claim holds from 0 up.
  double margin(double figure) const { return is_upper_bound() ? bound - figure : figure - bound; }
};

std::span<const Claim> paper_claims();

/// What the search varies.
struct Setting {
  std::size_t sources = 1;
  bool scaled_base = false;
  double label_percent = 0;
  std::size_t counters = 0;  ///< Of the source's.

  std::string text() const;
};

/// One target in one setting.
struct SettingResult {
  std::size_t platform = 0;
  Setting setting;
  std::map<Condition, double> mape_percent{};  ///< The mean of the repeats. Missing for a gap.

  double figure(const Claim& claim) const;
};

}  // namespace wattbridge
