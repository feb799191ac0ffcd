#pragma once

#include <string>
#include <vector>

#include "energy/ledger.hpp"

namespace wattbridge::serve {

/// One share of a board, as Prometheus sees it.
struct Series : energy::Share {
  double joules = 0;
  double published_j = 0;
  double seen_s = 0;
  /// These and `watts` are missing unless the share is in the latest sample.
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
  BoardName id{};
  energy::Ledger ledger{{.is_live = true}};
  std::vector<Series> series{};
  energy::Energy total{};
  energy::Energy published{};
  /// Of the latest sample, and missing once that is stale.
  double measured_w = missing;
  double predicted_w = missing;

  double seen_s() const { return ledger.meter().last().time_s; }

  void update(const energy::Snapshot& snapshot, const energy::ModelFigures& figures,
              const AccountRules& rules);
  /// Forgets the power, which is no longer current. The energy stays.
  void clear_power();
  void publish();
};

}  // namespace wattbridge::serve
