#include "energy/rollup.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattbridge::energy {

Rollup::Rollup(Grouping grouping, RollupOptions options)
    : options_(std::move(options)), summary_(std::move(grouping), options_.sums) {}

void Rollup::add(const Samples& batch) {
  sequencer_.add(batch, [this](std::span<Moment> moments) { add(moments); });
}

void Rollup::add(std::span<Moment> moments) {
  std::vector<ModelFigures> figures(moments.size());
  const LedgerRules rules{.splits = splits_boards(), .spread_idle = options_.spread_idle};
  for (std::size_t k = 0; k < moments.size(); ++k) {
    while (accounts_.size() <= moments[k].timeline)
      accounts_.push_back({accounts_.size(), Ledger(rules)});
    Account& account = accounts_[moments[k].timeline];
    const Model* model = prepare(account, moments[k]);
    account.ledger.ask(moments[k].snapshot, model, queue_, figures[k]);
  }
  queue_.run();
  for (std::size_t k = 0; k < moments.size(); ++k)
    advance_with_lead(accounts_[moments[k].timeline], moments[k], figures[k]);
}

/// A row that says what came before it stands for the start of that time too.
void Rollup::advance_with_lead(Account& account, const Moment& moment,
                               const ModelFigures& figures) {
  const Snapshot& snapshot = moment.snapshot;
  const double start_s = snapshot.time_s - snapshot.lead_s;
  const bool is_covered = !moment.restarts && start_s <= account.ledger.meter().last().time_s;
  if (!(snapshot.lead_s > 0) || is_covered) return advance(account, moment, figures);
  Moment start = moment;
  start.snapshot.time_s = start_s;
  start.snapshot.energy_j -= snapshot.lead_j;
  advance(account, start, figures);
  account.ledger.add(snapshot, figures, forever, sink_of(account));
}

/// Checks the snapshot against what is known of its part, and returns that part's model.
const Model* Rollup::prepare(Account& account, Moment& moment) {
  Snapshot& snapshot = moment.snapshot;
  ModelSelector* const models = options_.models;
  const SummaryRules& sums = options_.sums;
  if (!snapshot.dated && (sums.jobs != nullptr || sums.period_at ||
                          options_.period.start_s > -forever || options_.period.end_s < forever)) {
    throw Error(
        "the samples have no dates, so they cannot be matched with a period or a sacct file",
        "Use a log with timestamps");
  }
  if (models != nullptr && account.rated != snapshot.board) {
    account.rated = snapshot.board;
    account.tdp_w = models->tdp_w(snapshot.board->gpu);
  }
  snapshot.tdp_w = account.tdp_w;
  if (account.check.mend(moment)) ++impossible_readings_;
  if (options_.on_moment) options_.on_moment(moment);
  if (models == nullptr) return nullptr;
  if (account.ledger.needs_model(snapshot)) return models->find(*snapshot.board, snapshot.counters);
  return models->has_models() ? models->given(*snapshot.board) : nullptr;
}

void Rollup::advance(Account& account, const Moment& moment, const ModelFigures& figures) {
  const Snapshot& snapshot = moment.snapshot;
  const double max_step_s = options_.max_gap_s.value_or(longest_step_s(moment.usual_step_s));
  coverage_.longest_step_s = std::max(coverage_.longest_step_s, max_step_s);
  Ledger& ledger = account.ledger;
  const Period step = {ledger.meter().last().time_s, snapshot.time_s};
  if (moment.restarts) {
    ledger.close(sink_of(account));
  } else if (moment.starts_run && step.end_s - step.start_s > max_step_s &&
             !options_.pauses_are_gaps) {
    ledger.close(sink_of(account));
    const Period pause = step.within(options_.period);
    coverage_.between_runs_s += std::max(pause.end_s - pause.start_s, 0.0);
  } else if (moment.clock_was_set) {
    ledger.meter().set_clock(snapshot.time_s - std::fmin(moment.usual_step_s, max_step_s));
  }
  account.dated = snapshot.dated;
  ledger.add(snapshot, figures, max_step_s, sink_of(account));
}

Ledger::Sink Rollup::sink_of(Account& account) {
  return [this, &account](AttributedStep& step) { book(account, step); };
}

void Rollup::book(Account& account, AttributedStep& step) {
  account.check.observe(step);
  const auto [start_s, end_s] = Period{step.start_s, step.end_s}.within(options_.period);
  if (end_s <= start_s) return;
  step.energy = step.energy.part((end_s - start_s) / (step.end_s - step.start_s));
  step.start_s = start_s;
  step.end_s = end_s;
  take_stock(step, account.dated);
  std::optional<Split> split;
  if (splits_boards()) split.emplace(step.split(options_.spread_idle));
  summary_.add(account.timeline, step, split ? &*split : nullptr);
  if (options_.on_step) options_.on_step(account.timeline, step, split ? &*split : nullptr);
}

void Rollup::take_stock(const AttributedStep& step, bool dated) {
  // Times that count from the start of a run say nothing beside dates.
  if (dated && !std::exchange(coverage_.dated, true)) coverage_.span = Coverage().span;
  if (dated == coverage_.dated) {
    coverage_.span = {std::min(coverage_.span.start_s, step.start_s),
                      std::max(coverage_.span.end_s, step.end_s)};
  }
  if (step.incident != Incident::none) {
    Count& count = incidents_[step.incident];
    ++count.steps;
    count.seconds += step.energy.seconds + step.energy.gap_s;
  }
  coverage_.systematic_j += step.energy.systematic_j;
  modelled_j_ += step.energy.model_j;
  if ((step.estimate.board.flags & flag::out_of_range) != 0) out_of_range_j_ += step.energy.model_j;
  const auto& tenants = step.estimate.tenants;
  const auto take_turns = [](const TenantWeight& one, const TenantWeight& other) {
    return one.slice == other.slice && one.weight + other.weight > 0;
  };
  if (std::ranges::adjacent_find(tenants, take_turns) != tenants.end())
    time_shared_.insert(step.board->id);
  if (step.energy.gap_s == 0) return;
  ++gaps_;
  coverage_.gap_s += step.energy.gap_s;
  if (step.energy.gap_s > longest_gap_s_) {
    longest_gap_s_ = step.energy.gap_s;
    longest_gap_ =
        fmt::format("on {}, up to {}", step.board->description(), time_text(step.end_s, dated));
  }
}

Totals Rollup::finish() {
  std::vector<Moment> rest = sequencer_.finish();
  add(rest);
  for (Account& account : accounts_) {
    account.ledger.close(sink_of(account));
    account.check.conclude();
  }
  if (accounts_.empty() && sequencer_.untimed_rows() > 0) {
    throw Error("the samples have no time, so their energy is unknown",
                "Pass --interval with the time between samples, such as --interval 1s");
  }
  return summary_.finish();
}

std::string_view Rollup::model_use() const {
  if (modelled_j_ > 0) return "gives the energy that no sensor measured";
  return splits_boards() ? "helps to divide each board's energy; all of that energy was measured"
                         : "";
}

std::vector<std::string> Rollup::notes() const {
  std::vector<std::string> notes;
  for (const auto& [incident, count] : incidents_) {
    if (incident == Incident::reset) {
      notes.push_back(
          fmt::format("the energy counter was reset or leapt, and so was not used, in {}",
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
  if (gaps_ > 0) {
    warnings.push_back(fmt::format("the totals leave out {:g} s in {}; the longest is {:g} s, {}",
                                   coverage_.gap_s, count_of(gaps_, "gap"), longest_gap_s_,
                                   longest_gap_));
  }
  if (coverage_.between_runs_s > 0) {
    warnings.push_back(
        fmt::format("the totals leave out {:g} s between runs or files, as if one were missing",
                    coverage_.between_runs_s));
  }
  if (sequencer_.copied_rows() > 0) {
    warnings.emplace_back(
        "logs that name no host have the same readings at the same times, and count once. If they "
        "are of "
        "different machines, name those, as with --name-pattern '{host}'");
  }
  if (impossible_readings_ > 0) {
    warnings.push_back(
        fmt::format("{} far from what the power limit or TDP allows gave way to the one before",
                    count_of(impossible_readings_, "power reading")));
  }
  if (out_of_range_j_ > 0) {
    warnings.push_back(fmt::format(
        "{:.3g}% of the modelled energy is from rows outside what the model's labels cover",
        100 * out_of_range_j_ / modelled_j_));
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
