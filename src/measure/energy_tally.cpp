#include "measure/energy_tally.hpp"

#include <algorithm>
#include <utility>

#include "wattbridge/schema.hpp"

namespace wattbridge {

void EnergyTally::add(const Samples& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!rows.text_at(column::slice, row).empty()) continue;
    const std::string device(rows.text_at(column::device, row));
    const auto known =
        std::ranges::find(tallies_, device, [](const Tally& t) { return t.total.device; });
    Tally& tally = known != tallies_.end() ? *known : tallies_.emplace_back(Tally{{device}});
    const double time = rows.number_at(column::timestamp, row);
    const double counter = rows.number_at(column::energy, row);
    tally.last_watts = rows.number_at(column::power, row);
    const double seconds = time - std::exchange(tally.last_time, time);
    const double counted = counter - std::exchange(tally.last_counter, counter);
    // The counter sees what happens between polls. It is missing on some GPUs, and can be reset.
    const double joules = counted >= 0 ? counted : tally.last_watts * seconds;
    if (seconds >= 0 && !is_missing(joules)) {
      tally.total.joules += joules;
      tally.total.seconds += seconds;
    }
  }
}

std::vector<DeviceEnergy> EnergyTally::totals() const {
  std::vector<DeviceEnergy> totals;
  totals.reserve(tallies_.size());
  for (const Tally& tally : tallies_) {
    DeviceEnergy& total = totals.emplace_back(tally.total);
    // The recording was over before the counter's next step.
    if (total.joules == 0 && tally.last_watts > 0) total.joules = tally.last_watts * total.seconds;
  }
  return totals;
}

}  // namespace wattbridge
