#include "online/drift.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wattbridge::online {
namespace {

// Shifts under 4% are left to routine refits. One of 15% is found in five quiet readings.
constexpr double least_allowance = 0.04;
constexpr double least_threshold = 0.45;
constexpr double allowance_in_sds = 0.75;
constexpr double threshold_in_sds = 8;
// No reading counts for more than this share of the threshold, so outliers prove nothing.
constexpr double largest_share = 0.22;
constexpr double changes_remembered = 32;

}  // namespace

void DriftDetector::Run::add(double value, double allowance, double cap) {
  excess += std::min(value - allowance, cap);
  sum += value;
  ++count;
  if (excess <= 0) *this = {};
}

std::optional<double> DriftDetector::add(double log_ratio, double slack) {
  // The noise comes from successive changes, which a step hardly moves.
  if (!is_missing(previous_)) {
    changes_ = std::min(changes_ + 1, changes_remembered);
    const double sd = std::abs(log_ratio - previous_) * std::sqrt(std::numbers::pi) / 2;
    noise_sd_ += (sd - noise_sd_) / changes_;
  }
  previous_ = log_ratio;

  const double allowance = std::max(least_allowance, allowance_in_sds * noise_sd_) + slack;
  const double threshold = std::max(least_threshold, threshold_in_sds * noise_sd_);
  up_.add(log_ratio, allowance, largest_share * threshold);
  down_.add(-log_ratio, allowance, largest_share * threshold);
  if (std::max(up_.excess, down_.excess) < threshold) return {};

  const double shift = up_.excess > down_.excess ? up_.sum / static_cast<double>(up_.count)
                                                 : -down_.sum / static_cast<double>(down_.count);
  up_ = down_ = {};
  previous_ = missing;
  return shift;
}

}  // namespace wattbridge::online
