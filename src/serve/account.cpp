#include "serve/account.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace wattbridge::serve {
namespace {

Series& series_of(Account& account, const energy::Share& share) {
  auto found = std::ranges::find_if(account.series,
                                    [&](const Series& series) { return series.is_same(share); });
  if (found == account.series.end())
    found = account.series.insert(found, {{share.kind, share.owner, missing}});
  found->seen_s = account.seen_s();
  return *found;
}

void book(Account& account, const energy::AttributedStep& step, bool spread_idle) {
  account.total += step.energy;
  if (step.energy.seconds == 0) return;
  const energy::Split split = step.split(spread_idle);
  for (std::size_t k = 0; k < split.shares().size(); ++k) {
    series_of(account, split.shares()[k]).joules += step.energy_of(split, {&k, 1}).joules();
  }
}

void set_power(Account& account, const energy::Estimate& estimate, bool spread_idle) {
  const double measured = account.measured_w;
  const RowPrediction board =
      is_missing(measured)
          ? estimate.board
          : RowPrediction{.watts = measured, .low_w = measured, .high_w = measured};
  if (is_missing(board.watts)) return;

  const energy::Split split(estimate, board.watts, spread_idle);
  for (std::size_t k = 0; k < split.shares().size(); ++k) {
    Series& series = series_of(account, split.shares()[k]);
    series.watts = split.shares()[k].watts;
    const double margin = z_90 * split.error_w({&k, 1});
    const double fraction = series.watts / board.watts;
    const double below = std::hypot(margin, fraction * (board.watts - board.low_w));
    const double above = std::hypot(margin, fraction * (board.high_w - board.watts));
    series.low_w = std::max(series.watts - below, 0.0);
    series.high_w = std::max(std::min(series.watts + above, board.high_w), series.watts);
  }
}

}  // namespace

void Account::update(const energy::Snapshot& snapshot, const energy::ModelFigures& figures,
                     const AccountRules& rules) {
  // The system's clock may be set back, while the energy counter runs on.
  if (snapshot.time_s <= seen_s()) ledger.meter().set_clock(snapshot.time_s - rules.max_step_s / 5);
  const energy::Estimate estimate =
      ledger.add(snapshot, figures, rules.max_step_s,
                 [&](const energy::AttributedStep& step) { book(*this, step, rules.spread_idle); });

  clear_power();
  measured_w = snapshot.power_w;
  predicted_w = estimate.board.watts;
  set_power(*this, estimate, rules.spread_idle);
  std::erase_if(series, [&](const Series& share) {
    return std::abs(seen_s() - share.seen_s) > rules.stale_after_s;
  });
}

void Account::clear_power() {
  measured_w = predicted_w = missing;
  for (Series& share : series) share.watts = share.low_w = share.high_w = missing;
}

void Account::publish() {
  published = total;
  for (Series& share : series) share.published_j = share.joules;
}

}  // namespace wattbridge::serve
