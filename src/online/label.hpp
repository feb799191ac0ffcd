#pragma once

#include <optional>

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
  /// Nothing if the snapshot has no sensor or no activity counter, or repeats the one before.
  std::optional<Label> next(const energy::Snapshot& snapshot);

 private:
  bool repeats(const energy::Snapshot& snapshot) const;
  double counter_watts(const energy::Snapshot& snapshot, double poll_s);
  double collection_period(double seen_s, double poll_s);

  double polled_s_ = missing;
  // The last snapshot that was no repeat.
  double time_s_ = missing;
  double power_w_ = missing;
  double energy_j_ = missing;
  double activity_ = missing;

  double period_s_ = missing;
  double periods_ = 0;
  // Fading sums of both kinds of reading, which must agree in the long run.
  double counter_sum_ = 0;
  double gauge_sum_ = 0;
};

}  // namespace wattbridge::online
