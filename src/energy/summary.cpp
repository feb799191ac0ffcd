#include "energy/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "energy/totals_table.hpp"

namespace wattbridge::energy {
namespace {

Sum sum_of(const AttributedStep& step, const Split& split, std::span<const std::size_t> members) {
  Sum sum{step.energy_of(split, members)};
  for (const std::size_t member : members) {
    const Share& share = split.shares()[member];
    sum.held_s += share.size * (step.energy.seconds + step.energy.gap_s);
    sum.gap_held_s += share.size * step.energy.gap_s;
    if (share.use == Use::quiet || share.use == Use::busy)
      sum.observed_s += share.size * step.energy.seconds;
    if (share.use != Use::quiet) continue;
    sum.unused_s += share.size * step.energy.seconds;
    sum.unused_j += share.watts * step.energy.seconds;
  }
  return sum;
}

std::string slurm_index(const BoardName& board, const Owner& owner) {
  if (!owner[minor_number_label].empty()) return std::string(owner[minor_number_label]);
  // To Slurm the second die of an MI250 is the next device.
  const bool is_second_die = owner[column::slice_profile] == "1/2" && owner.slice() == "1";
  std::string index = board.device;
  if (is_second_die && !index.empty()) ++index.back();
  return index;
}

/// What the hands that end up in one group have of a pool.
struct Stake {
  std::vector<double> unit_joules{};
  JobSchedule::Hand hands{};

  void widen(Sum& sum) {
    if (hands.share > 1 - 1e-9) return;
    std::ranges::sort(unit_joules);
    const auto count = [&](double units) {
      return std::min<std::ptrdiff_t>(std::lround(units), std::ssize(unit_joules));
    };
    const double estimate = hands.share * std::reduce(unit_joules.begin(), unit_joules.end());
    sum.less_j += std::max(
        estimate - std::reduce(unit_joules.begin(), unit_joules.begin() + count(hands.fewest)),
        0.0);
    sum.more_j += std::max(
        std::reduce(unit_joules.end() - count(hands.most), unit_joules.end()) - estimate, 0.0);
  }
};

}  // namespace

void Sum::add(const Sum& other, double share) {
  *this += other.part(share);
  for (const auto member : {&Sum::less_j, &Sum::more_j, &Sum::cost, &Sum::co2e_g, &Sum::held_s,
                            &Sum::gap_held_s, &Sum::observed_s, &Sum::unused_s, &Sum::unused_j}) {
    this->*member += share * other.*member;
  }
}

void Summary::add(std::size_t timeline, const AttributedStep& step, const Split* split) {
  static const std::array<Share, 1> whole_board{};
  if (!grouping_.splits_boards()) split = nullptr;
  const std::span<const Share> shares = split != nullptr ? split->shares() : whole_board;
  if (routes_.size() <= timeline) routes_.resize(timeline + 1);
  Routes& routes = routes_[timeline];
  bool is_valid = routes.board == step.board && routes.run == step.run &&
                  std::ranges::equal(routes.shares, shares, &Share::is_same);
  for (double from_s = step.start_s; from_s < step.end_s; from_s = routes.rate.period.end_s) {
    if (!std::exchange(is_valid, true) || !routes.rate.period.holds(from_s))
      route(routes, step, shares, from_s);
    const double share =
        (std::min(step.end_s, routes.rate.period.end_s) - from_s) / (step.end_s - step.start_s);
    for (const auto& [total, members] : routes.members) {
      Sum sum = split != nullptr ? sum_of(step, *split, members) : Sum{step.energy};
      sum.cost = sum.joules() / joules_per_kwh * routes.rate.price;
      sum.co2e_g = sum.joules() / joules_per_kwh * routes.rate.carbon_g;
      total->add(sum, share);
    }
  }
}

void Summary::route(Routes& routes, const AttributedStep& step, std::span<const Share> shares,
                    double time_s) {
  const Period period = rules_.period_at ? rules_.period_at(time_s) : Period{};
  routes = {rules_.rate_at ? rules_.rate_at(time_s) : Rate{},
            step.board,
            step.run,
            {shares.begin(), shares.end()}};
  routes.rate.period = routes.rate.period.within(period);
  JobSchedule* const jobs = grouping_.splits_boards() ? rules_.jobs : nullptr;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    Share share = shares[k];
    CellKey key{.board = grouping_.names_boards() ? step.board->number : 0};
    if (jobs != nullptr) share.owner = jobs->completed(share.owner);
    if (jobs != nullptr && share.use != Use::no_holder && share.owner[column::job].empty()) {
      const std::string host = jobs->host_of(*step.board);
      const Period stretch = jobs->stretch_at(host, time_s);
      routes.rate.period = routes.rate.period.within(stretch);
      key = {
          host, stretch.start_s, step.board->number, std::string(share.owner.slice()), share.kind,
          true};
    }
    key.group = {period.start_s, grouping_.key(*step.board, step.run, share)};
    Cell& cell = cells_.try_emplace(std::move(key), Cell{step.board, step.run, std::move(share)})
                     .first->second;
    routes.members[&cell.sum].push_back(k);
  }
}

/// `cells` are those of one host and stretch, by board and slice.
void Summary::deal(std::span<const Cells::value_type* const> cells, Totals& totals) const {
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> numbers;
  std::vector<JobSchedule::Unit> units;
  std::vector<std::vector<const Cells::value_type*>> cells_of;
  for (const auto* entry : cells) {
    const Cell& cell = entry->second;
    const auto [number, added] =
        numbers.try_emplace({cell.board->id, entry->first.slice}, units.size());
    if (added) {
      units.push_back(
          {slurm_index(*cell.board, cell.share.owner), cell.share.owner[column::slice_profile]});
      cells_of.emplace_back();
    }
    cells_of[number->second].push_back(entry);
  }
  for (const JobSchedule::Pool& pool :
       rules_.jobs->deal(cells[0]->first.host, cells[0]->first.stretch_s, units)) {
    std::map<Group, Stake> stakes;
    for (const JobSchedule::Hand& hand : pool.hands) {
      std::map<Group, std::vector<double>> joules;
      for (std::size_t k = 0; k < pool.units.size(); ++k) {
        for (const auto* entry : cells_of[pool.units[k]]) {
          const auto& [board, run, share, sum] = entry->second;
          const Group group = {
              entry->first.group.period_start_s,
              grouping_.key(*board, run,
                            hand.job == nullptr
                                ? share
                                : Share{ShareKind::tenant, share.owner.with(hand.job->labels)})};
          totals[group].add(sum, hand.share);
          joules.try_emplace(group, pool.units.size()).first->second[k] += sum.joules();
        }
      }
      for (auto& [group, own] : joules) {
        auto& [unit_joules, hands] = stakes[group];
        unit_joules = std::move(own);
        hands = {nullptr, hands.share + hand.share, hands.fewest + hand.fewest,
                 hands.most + hand.most};
      }
    }
    for (auto& [group, stake] : stakes) stake.widen(totals[group]);
  }
}

Totals Summary::finish() {
  Totals totals;
  std::map<std::pair<std::string_view, double>, std::vector<const Cells::value_type*>> to_deal;
  for (const auto& entry : cells_) {
    const auto& [key, cell] = entry;
    if (key.is_to_deal) {
      to_deal[{key.host, key.stretch_s}].push_back(&entry);
    } else {
      totals[{key.group.period_start_s, grouping_.key(*cell.board, cell.run, cell.share)}].add(
          cell.sum);
    }
  }
  for (const auto& [place, cells] : to_deal) deal(cells, totals);
  return totals;
}

}  // namespace wattbridge::energy
