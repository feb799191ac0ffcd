#include "sim/sensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "numeric/random.hpp"

namespace wattbridge::sim {

Sensor::Sensor(double watts, const SensorOptions& options) : options_(options) {
  const double long_ago_s = -1 - options.window_s - options.lag_s - options.update_s;
  steps_.push_back({long_ago_s, watts, watts * long_ago_s});
}

void Sensor::set_power(double time_s, double watts) {
  steps_.push_back({time_s, watts, energy_j(time_s)});
  const double needed_from_s = time_s - options_.window_s - options_.lag_s - options_.update_s;
  while (steps_.size() > 1 && steps_[1].time_s < needed_from_s) steps_.pop_front();
}

const Sensor::Step& Sensor::step_at(double time_s) const {
  const auto after = std::ranges::upper_bound(steps_, time_s, {}, &Step::time_s);
  return after == steps_.begin() ? steps_.front() : *(after - 1);
}

double Sensor::energy_j(double time_s) const {
  const Step& step = step_at(time_s);
  return step.energy_j + step.watts * (time_s - step.time_s);
}

double Sensor::read_w(double time_s) const {
  constexpr double rounding = 1e-9;
  const double updated_s =
      options_.update_s > 0 ? std::floor(time_s / options_.update_s + rounding) * options_.update_s
                            : time_s;
  const double end_s = updated_s - options_.lag_s;
  const double mean_w =
      options_.window_s > 0
          ? (energy_j(end_s) - energy_j(end_s - options_.window_s)) / options_.window_s
          : step_at(end_s).watts;
  Random random(options_.seed, std::bit_cast<std::uint64_t>(updated_s));
  return mean_w * (1 + options_.noise * random.normal());
}

}  // namespace wattbridge::sim
