#pragma once

#include <optional>

#include "energy/meter.hpp"
#include "energy/snapshot.hpp"

namespace wattbridge::online {

/// Counters, and the power that went with them.
struct Label {
  Counters counters{};
  double watts = missing;
};

/// Makes labels from one board's snapshots.
///
/// Counters are averages over a period, so the energy used in that period labels them better than
/// one reading of the power does.
class Labeller {
 public:
  /// Nothing if the snapshot has no sensor or no activity counter, or repeats the one before, or if
  /// its power may belong to other work than its counters. `meter` has just taken it.
  std::optional<Label> next(const energy::Snapshot& snapshot, const energy::Meter& meter);

 private:
  bool repeats(const energy::Snapshot& snapshot) const;
  bool follows_change(const energy::Snapshot& snapshot) const;
  double collection_period(double seen_s, double poll_s);

  double polled_s_ = missing;
  // The last snapshot that was no repeat.
  double time_s_ = missing;
  double power_w_ = missing;
  double energy_j_ = missing;
  Counters counters_;
  energy::Owner owner_;
  bool followed_change_ = false;

  double period_s_ = missing;
  double periods_ = 0;
};

}  // namespace wattbridge::online
