#include "energy/counter_check.hpp"

namespace wattbridge::energy {
namespace {

constexpr double tolerance = 1.2;
// No load is this much lighter between readings than at them.
constexpr double impossible_shortfall = 50;
// Sensors average over about a second.
constexpr double dense_step_s = 2.5;
// Sparse readings often miss short bursts, and seldom long pauses, so an excess takes more proof.
constexpr std::size_t rises_if_dense = 3;
constexpr std::size_t rises_for_shortfall = 8;
constexpr std::size_t rises_for_excess = 20;

}  // namespace

void CounterCheck::Rise::add(double least_w, double most_w, double step_s) {
  least_j += least_w * step_s;
  most_j += most_w * step_s;
  ++steps;
}

void CounterCheck::Evidence::add(const Rise& rise, bool is_outlier, double memory) {
  const double kept = 1 - 1 / memory;
  rises = kept * rises + 1;
  outliers = kept * outliers + (is_outlier ? 1 : 0);
  counter_j = kept * counter_j + rise.joules;
  power_j = kept * power_j + (rise.least_j + rise.most_j) / 2;
}

void CounterCheck::add(const Rise& rise) {
  if (is_missing(rise.least_j)) return;
  too_low_.add(rise, rise.joules * tolerance < rise.least_j, look_ahead / 2.0);
  too_high_.add(rise, rise.joules > tolerance * rise.most_j, look_ahead * 8.0);
  is_dense_ = rise.steps == 1 && rise.seconds <= dense_step_s;
  ++rises_;
}

bool CounterCheck::is_believable(bool due) const {
  if (too_low_.counter_j * impossible_shortfall < too_low_.power_j) return false;
  const auto has = [&](std::size_t sparse) {
    return rises_ >= (!due ? look_ahead : is_dense_ ? rises_if_dense : sparse);
  };
  const bool is_low = has(rises_for_shortfall) && too_low_.is_one_sided() &&
                      too_low_.counter_j * tolerance < too_low_.power_j;
  const bool is_high = has(rises_for_excess) && too_high_.is_one_sided() &&
                       too_high_.counter_j > tolerance * too_high_.power_j;
  return !is_low && !is_high;
}

}  // namespace wattbridge::energy
