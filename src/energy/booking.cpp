#include "energy/booking.hpp"

#include <algorithm>
#include <cmath>

namespace wattbridge::energy {
namespace {

double mean_watts(const Tally& tally) {
  return tally.seconds > 0 ? tally.joules() / tally.seconds : 0;
}

/// Stands for a stretch in which the board's activity was not seen.
Snapshot unobserved(const Snapshot& after, std::span<const Owner> before) {
  Snapshot blind{.board = after.board, .counters = after.counters};
  for (std::size_t k = 0; k < counter_specs().size(); ++k) {
    if (counter_specs()[k].is_activity()) blind.counters.values[k] = missing;
  }
  if (std::ranges::equal(owners_of(after), before)) {
    for (const Owner& owner : before) blind.tenants.push_back({.owner = owner});
  } else {
    blind.tenants.emplace_back();
  }
  return blind;
}

Split split_of(const Snapshot& snapshot, const Tally& tally, const SplitRules& rules) {
  return {snapshot, estimate_board(snapshot, rules.model, *rules.idle), mean_watts(tally),
          rules.spread_idle};
}

}  // namespace

std::vector<Owner> owners_of(const Snapshot& snapshot) {
  std::vector<Owner> owners;
  owners.reserve(snapshot.tenants.size());
  for (const Tenant& tenant : snapshot.tenants) owners.push_back(tenant.owner);
  return owners;
}

Booking::Booking(const MeterStep& step, const Snapshot& snapshot, std::span<const Owner> before,
                 const SplitRules& rules)
    : whole_(step.tally),
      split_(step.bridged || whole_.gap_s > 0
                 ? split_of(unobserved(snapshot, before), whole_, rules)
                 : split_of(snapshot, whole_, rules)) {}

Tally Booking::tally(std::span<const std::size_t> members) const {
  double watts = 0;
  for (const std::size_t member : members) watts += shares()[member].watts;
  const double fraction = watts > 0 ? watts / mean_watts(whole_) : 0;

  Tally part = whole_;
  for (const EnergySource& source : energy_sources) part.*source.joules *= fraction;
  part.systematic_j =
      std::hypot(fraction * whole_.systematic_j, split_.error_w(members) * whole_.seconds);
  part.noise_j2 *= fraction * fraction;
  return part;
}

}  // namespace wattbridge::energy
