#include "serve/account.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace wattbridge::serve {
namespace {

constexpr double shortest_step_s = 1e-3;

Series& series_of(Account& account, const energy::Share& share) {
  auto found = std::ranges::find_if(account.series, [&](const Series& series) {
    return series.kind == share.kind && series.owner == share.owner;
  });
  if (found == account.series.end()) {
    found = account.series.insert(found, {.kind = share.kind, .owner = share.owner});
  }
  found->seen_s = account.seen_s();
  return *found;
}

void book_energy(Account& account, const energy::Booking& booking) {
  for (std::size_t k = 0; k < booking.shares().size(); ++k) {
    series_of(account, booking.shares()[k]).joules += booking.tally({&k, 1}).joules();
  }
}

void set_power(Account& account, const energy::Snapshot& snapshot, const energy::Estimate& estimate,
               bool spread_idle) {
  const double measured = snapshot.power_w;
  const energy::RowPrediction board =
      is_missing(measured)
          ? estimate.board
          : energy::RowPrediction{.watts = measured, .low_w = measured, .high_w = measured};
  if (is_missing(board.watts)) return;

  const energy::Split split(snapshot, estimate, board.watts, spread_idle);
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

void Account::update(const energy::Snapshot& snapshot, const Model* model,
                     const AccountRules& rules) {
  id = snapshot.board;
  idle.observe(snapshot);
  const energy::Estimate estimate = energy::estimate_board(snapshot, model, idle);

  // The system's clock may be set back, while the energy counter runs on.
  if (snapshot.time_s <= seen_s()) meter.last.time_s = snapshot.time_s - shortest_step_s;
  const energy::MeterStep step =
      meter.advance(energy::meter_reading(snapshot, estimate.board), rules.max_step_s);
  total += step.tally;
  if (step.tally.seconds > 0) {
    book_energy(*this, {step,
                        snapshot,
                        owners,
                        {.model = model, .idle = &idle, .spread_idle = rules.spread_idle}});
  }
  owners = energy::owners_of(snapshot);

  clear_power();
  measured_w = snapshot.power_w;
  predicted_w = estimate.board.watts;
  set_power(*this, snapshot, estimate, rules.spread_idle);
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
