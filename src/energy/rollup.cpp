#include "energy/rollup.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattbridge::energy {

Rollup::Rollup(Grouping grouping, RollupOptions options)
    : grouping_(std::move(grouping)), options_(options) {}

void Rollup::add(const Samples& batch) { add(sequencer_.add(batch)); }

void Rollup::add(std::vector<Moment> moments) {
  std::vector<ModelFigures> figures(moments.size());
  for (std::size_t k = 0; k < moments.size(); ++k) {
    while (accounts_.size() <= moments[k].timeline) {
      accounts_.push_back(
          {Ledger({.splits = grouping_.splits_boards(), .spread_idle = options_.spread_idle})});
    }
    Ledger& ledger = accounts_[moments[k].timeline].ledger;
    Snapshot& snapshot = moments[k].snapshot;
    if (options_.jobs != nullptr) options_.jobs->label(snapshot);
    const Model* model = nullptr;
    if (ModelSelector* models = options_.models) {
      const std::string& gpu = snapshot.board->gpu;
      model =
          ledger.needs_model(snapshot) ? models->find(gpu, snapshot.counters) : models->given(gpu);
    }
    ledger.ask(snapshot, model, queue_, figures[k]);
  }
  queue_.run();
  for (std::size_t k = 0; k < moments.size(); ++k) {
    advance(accounts_[moments[k].timeline], moments[k], figures[k]);
  }
}

void Rollup::advance(Account& account, const Moment& moment, const ModelFigures& figures) {
  const Snapshot& snapshot = moment.snapshot;
  const double max_step_s = options_.max_gap_s.value_or(longest_step_s(moment.usual_step_s));
  Ledger& ledger = account.ledger;
  const double step_s = snapshot.time_s - ledger.meter().last().time_s;
  if (moment.restarts || (snapshot.run != account.run && step_s > max_step_s)) {
    ledger.close(sink_of(account));
  } else if (moment.clock_was_set) {
    ledger.meter().set_clock(snapshot.time_s - std::fmin(moment.usual_step_s, max_step_s));
  }
  account.run = snapshot.run;
  account.dated = snapshot.dated;
  ledger.add(snapshot, figures, max_step_s, sink_of(account));
}

Ledger::Sink Rollup::sink_of(Account& account) {
  return [this, &account](AttributedStep& step) { book(account, step); };
}

void Rollup::book(Account& account, AttributedStep& step) {
  const double inside_s =
      std::min(step.end_s, options_.until_s) - std::max(step.start_s, options_.since_s);
  if (inside_s <= 0) return;
  step.energy = step.energy.part(inside_s / (step.end_s - step.start_s));
  record_incident(step, account.dated);
  if (!grouping_.splits_boards()) {
    route(account.routes, step, std::array{Share{}});
    *account.routes.members.begin()->first += step.energy;
    return;
  }
  const Split split = step.split(options_.spread_idle);
  route(account.routes, step, split.shares());
  for (const auto& [total, members] : account.routes.members) {
    *total += step.energy_of(split, members);
  }
}

void Rollup::route(Routes& routes, const AttributedStep& step, std::span<const Share> shares) {
  if (routes.board == step.board && routes.run == step.run &&
      std::ranges::equal(routes.shares, shares, &Share::is_same)) {
    return;
  }
  routes = {step.board, step.run, {shares.begin(), shares.end()}};
  const std::uint32_t board = grouping_.names_boards() ? step.board->number : 0;
  names_.try_emplace(board, step.board);
  for (std::size_t k = 0; k < shares.size(); ++k) {
    routes.members[&totals_[{board, grouping_.key(step.run, shares[k])}]].push_back(k);
  }
  const auto& tenants = step.estimate.tenants;
  const auto take_turns = [](const TenantWeight& one, const TenantWeight& other) {
    return one.slice == other.slice && one.weight + other.weight > 0;
  };
  if (std::ranges::adjacent_find(tenants, take_turns) != tenants.end()) {
    time_shared_.insert(step.board->id);
  }
}

void Rollup::record_incident(const AttributedStep& step, bool dated) {
  if (step.incident != Incident::none) {
    Count& count = incidents_[step.incident];
    ++count.steps;
    count.seconds += step.energy.seconds + step.energy.gap_s;
  }
  if (step.energy.gap_s == 0) return;
  ++gaps_.steps;
  gaps_.seconds += step.energy.gap_s;
  if (step.energy.gap_s > longest_gap_s_) {
    longest_gap_s_ = step.energy.gap_s;
    longest_gap_ =
        fmt::format("on {}, up to {}", step.board->description(), time_text(step.end_s, dated));
  }
}

Totals Rollup::finish() {
  add(sequencer_.finish());
  for (Account& account : accounts_) account.ledger.close(sink_of(account));
  if (accounts_.empty() && sequencer_.untimed_rows() > 0) {
    throw Error("the samples have no time, so their energy is unknown",
                "Pass --interval with the time between samples, such as --interval 1s");
  }
  Totals totals;
  for (const auto& [key, energy] : totals_) {
    totals[grouping_.with_board(key.second, *names_[key.first])] += energy;
  }
  return totals;
}

std::vector<std::string> Rollup::notes() const {
  std::vector<std::string> notes;
  for (const auto& [incident, count] : incidents_) {
    if (incident == Incident::reset) {
      notes.push_back(
          fmt::format("the energy counter was reset or leapt in {}, which did not use it",
                      count_of(count.steps, "step")));
    } else if (incident == Incident::bridged) {
      notes.push_back(fmt::format("the energy counter covers {} with no samples",
                                  count_of(count.steps, "period")));
    }
  }
  if (const std::size_t repeats = sequencer_.repeated_rows(); repeats > 0) {
    notes.push_back(
        fmt::format("rows that repeat a device and a time, and count once: {}", repeats));
  }
  return notes;
}

std::vector<std::string> Rollup::warnings() const {
  std::vector<std::string> warnings;
  if (gaps_.steps > 0) {
    warnings.push_back(fmt::format("the totals leave out {:g} s in {}; the longest is {:g} s, {}",
                                   gaps_.seconds, count_of(gaps_.steps, "gap"), longest_gap_s_,
                                   longest_gap_));
  }
  const auto tell = [&](Incident incident, std::string_view before, std::string_view after) {
    if (!incidents_.contains(incident)) return;
    warnings.push_back(
        fmt::format("{} for {:g} s{}", before, incidents_.at(incident).seconds, after));
  };
  tell(Incident::frozen, "the samples were frozen", ", in which they only repeated an earlier one");
  tell(Incident::stalled, "the energy counter stood still", ", so the power readings were used");
  tell(Incident::disagreed, "the energy counter disagreed with the power readings",
       ", so the readings were used. If it is not in joules, pass --unit energy_j=UNIT");
  if (sequencer_.untimed_rows() > 0) {
    warnings.push_back("left out for having no time: " +
                       count_of(sequencer_.untimed_rows(), "sample"));
  }
  if (!time_shared_.empty()) {
    warnings.push_back(fmt::format(
        "tenants took turns on {}, and the counters cannot tell them apart: they share by their "
        "own gpu_util where it is given, and otherwise equally",
        count_of(time_shared_.size(), "device")));
  }
  return warnings;
}

}  // namespace wattbridge::energy
