#pragma once

#include <string>
#include <vector>

#include "energy/booking.hpp"

namespace wattbridge::serve {

/// One share of a board, as Prometheus sees it.
struct Series {
  energy::ShareKind kind = energy::ShareKind::idle;
  energy::Owner owner{};
  double joules = 0;
  double published_j = 0;
  double seen_s = 0;
  /// Missing unless the share is in the latest sample.
  double watts = missing;
  double low_w = missing;
  double high_w = missing;
};

struct AccountRules {
  bool spread_idle = false;
  double max_step_s = 10;
  /// How long a tenant's energy stays listed after it has left, for Prometheus to collect it.
  double stale_after_s = 60;
};

/// One board's power and energy, by share.
///
/// Totals are published only once they are saved. A counter that came back lower after a crash
/// would look to Prometheus like a reset, and its whole value would be counted again.
struct Account {
  energy::BoardId id{};
  energy::Meter meter{};
  energy::IdleTable idle{};
  std::vector<energy::Owner> owners{};  ///< Those of the latest sample.
  std::vector<Series> series{};
  energy::Tally total{};
  energy::Tally published{};
  /// Of the latest sample, and missing once that is stale.
  double measured_w = missing;
  double predicted_w = missing;

  double seen_s() const { return meter.last.time_s; }

  void update(const energy::Snapshot& snapshot, const Model* model, const AccountRules& rules);
  /// Forgets the power, which is no longer current. The energy stays.
  void clear_power();
  void publish();
};

}  // namespace wattbridge::serve
