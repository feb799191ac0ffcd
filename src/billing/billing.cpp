#include <algorithm>
#include <cmath>
#include <numeric>

#include "billing/bill.hpp"
#include "billing/lower_limits.hpp"
#include "billing/peaks.hpp"
#include "billing/tariff.hpp"
#include "energy/sum.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

using energy::Figures;
using energy::Group;
using energy::Period;
using energy::Sum;
using energy::Totals;

constexpr double hour_s = 3600;
constexpr double longest_hourly_s = 72 * hour_s;
constexpr std::size_t most_wasters = 20;

/// One pass over the rows. Its rollup sums by pod and job, and its steps feed the other tables.
class Biller {
 public:
  explicit Biller(const BillOptions& options)
      : options_(options),
        summation_(options.energy),
        peaks_(options.peak_window_s, {options.energy.every, summation_.zone()}) {
    if (!options.tariff.empty()) {
      tariff_.emplace(options.tariff,
                      summation_.has_zone() ? std::optional(summation_.zone()) : std::nullopt);
      summation_.match_with(options.tariff, tariff_->zone_use());
    }
    energy::RollupOptions rules = summation_.rules();
    rules.spread_idle = rules.pauses_are_gaps = true;
    rules.sums.period_at = [](double /*time_s*/) { return Period(); };
    rules.sums.rate_at = [this](double time_s) { return rate_at(time_s); };
    rules.on_step = [this](std::size_t timeline, const energy::AttributedStep& step,
                           const energy::Split* split) {
      for (energy::Summary& summary : summaries_) summary.add(timeline, step, split);
      peaks_.add(timeline, step);
    };
    rules.on_moment = [this](const energy::Moment& moment) {
      observe(moment.snapshot);
      lower_limits_.add(moment);
    };
    energy::SummaryRules by_time = rules.sums;
    by_time.period_at = [this](double time_s) { return fine_period_at(time_s); };
    using Levels = std::vector<std::string>;
    std::vector<Levels> choices = {energy::levels_of(options.energy)};
    if (options.energy.by == EnergyOptions().by) {
      choices = {{"namespace"}, {"job"}, {"device"}};
      if (!options.energy.sacct.empty()) choices.pop_back();
    }
    for (const Levels& levels : choices)
      summaries_.emplace_back(summation_.grouping(levels).with_shares(), by_time);
    summation_.start(waste_grouping_, std::move(rules));
  }

  energy::Summation& summation() { return summation_; }

  Bill finish() {
    const Totals by_holder = summation_.finish();
    energy::Summary& chosen = summaries_.back();
    Totals fine = chosen.finish();
    for (auto& [group, sum] : fine) {
      if (group.key.back() == share_name(energy::ShareKind::unallocated))
        sum.unused_s = sum.unused_j = 0;  // Only what someone holds can be left unused.
    }
    EnergyReport findings;
    summation_.describe(fine, findings);
    const energy::Grouping& grouping = chosen.grouping();
    const Period data = summation_.data();
    const Every every = options_.energy.every;
    const bool is_short = data.end_s - data.start_s <= longest_hourly_s;

    Sum all;
    for (const auto& [group, sum] : fine) all.add(sum);
    all.less_j = all.more_j = 0;
    all.systematic_j = summation_.systematic_j();  // The errors of shares cancel in their sum.
    Bill bill{.by = {grouping.columns().begin(), grouping.columns().end() - 1},
              .total = table(energy::Grouping({}), {{Group(), all}}, Every::whole),
              .tenants = table(grouping, fine, every),
              .timeline = table(grouping, fine, is_short ? Every::hour : Every::day),
              .waste = waste(by_holder),
              .hosts = peaks_.table(data),
              .limits = lower_limits_.table(),
              .span = std::move(findings.span),
              .simulated = summation_.is_simulated(),
              .notes = std::move(findings.notes),
              .warnings = std::move(findings.warnings)};
    return bill;
  }

 private:
  energy::Rate rate_at(double time_s) const {
    energy::Rate rate = tariff_ ? tariff_->rate_at(time_s)
                                : energy::Rate{.price = options_.energy.price_per_kwh.value_or(0)};
    if (!(tariff_ && tariff_->has_carbon()))
      rate.carbon_g = options_.energy.carbon_g_per_kwh.value_or(0);
    return rate;
  }

  /// Hours at first and days later, so that the timeline can be by hour if the data proves short.
  Period fine_period_at(double time_s) {
    const TimeZone& zone = summation_.zone();
    if (is_missing(hours_.end_s)) {
      hours_ = {energy::period_at(time_s - longest_hourly_s, Every::day, zone).start_s,
                energy::period_at(time_s + longest_hourly_s, Every::day, zone).end_s};
    }
    return energy::period_at(
        time_s,
        options_.energy.every == Every::hour || hours_.holds(time_s) ? Every::hour : Every::day,
        zone);
  }

  /// The first sign of a better default drops the others.
  void observe(const energy::Snapshot& snapshot) {
    for (std::size_t k = 0; k + 1 < summaries_.size(); ++k) {
      const std::string& name = summaries_[k].grouping().columns()[0];
      if (std::ranges::all_of(snapshot.tenants,
                              [&](const auto& tenant) { return tenant.owner[name].empty(); }))
        continue;
      while (summaries_.size() > k + 1) summaries_.pop_back();
    }
  }

  Figures figures(const Sum& sum) const {
    const auto known = [&](double value) { return sum.seconds > 0 ? value : missing; };
    const auto if_observed = [&](double value) { return sum.observed_s > 0 ? value : missing; };
    const auto kwh = [](double joules) { return joules / energy::joules_per_kwh; };
    const auto [low_j, high_j] = energy::interval_j(sum);
    const bool has_price = tariff_ || options_.energy.price_per_kwh;
    Figures cells = {{"energy_kwh", known(kwh(sum.joules()))},
                     {"low_kwh", kwh(low_j)},
                     {"high_kwh", kwh(high_j)},
                     {"facility_kwh", known(options_.pue * kwh(sum.joules()))},
                     {"cost", has_price ? known(options_.pue * sum.cost) : missing},
                     {"gpu_hours", sum.held_s / hour_s},
                     {"unused_gpu_hours", if_observed(sum.unused_s / hour_s)},
                     {"unused_kwh", if_observed(kwh(sum.unused_j))},
                     {"gap_hours", sum.gap_held_s / hour_s},
                     {"modelled_kwh", kwh(sum.model_j)}};
    if ((tariff_ && tariff_->has_carbon()) || options_.energy.carbon_g_per_kwh) {
      cells.emplace_back("co2e_kg", known(options_.pue * sum.co2e_g / 1000));
    }
    return cells;
  }

  BillTable table(const energy::Grouping& grouping, const Totals& fine, Every every) const {
    Totals totals;
    for (const auto& [group, sum] : fine) {
      totals[{energy::period_at(group.period_start_s, every, summation_.zone()).start_s, group.key}]
          .add(sum);
    }
    energy::TotalsTable made =
        energy::totals_table(grouping, totals, {every, summation_.zone(), summation_.data()},
                             [&](const Sum& sum) { return figures(sum); });
    return {std::move(made.rows), std::move(made.columns)};
  }

  BillTable waste(const Totals& by_holder) const {
    std::vector<const Totals::value_type*> worst;
    for (const auto& entry : by_holder) {
      if (entry.second.unused_s > 0 &&
          entry.first.key.back() == share_name(energy::ShareKind::tenant))
        worst.push_back(&entry);
    }
    std::ranges::sort(worst, {}, [](const auto* entry) {
      return std::pair(-entry->second.unused_s, entry->first.key);
    });
    worst.resize(std::min(worst.size(), most_wasters));
    BillTable ranked = table(waste_grouping_, {}, Every::whole);
    for (const auto* entry : worst)
      ranked.rows.append(table(waste_grouping_, {*entry}, Every::whole).rows);
    return ranked;
  }

  const BillOptions& options_;
  energy::Summation summation_;
  std::optional<billing::Tariff> tariff_;
  energy::Grouping waste_grouping_{std::array<std::string, 2>{"pod", "job"}};
  std::deque<energy::Summary> summaries_;  ///< Of the default levels, the best first.
  billing::Peaks peaks_;
  billing::LowerLimits lower_limits_{options_.energy.gpu};
  Period hours_{missing, missing};
};

}  // namespace

void validate(const BillOptions& options) {
  validate(options.energy);
  if (!options.tariff.empty() && options.energy.price_per_kwh)
    throw UsageError("give --price or --tariff, not both");
  if (!(options.pue >= 1 && options.pue <= 10)) {
    throw UsageError("--pue must be from 1 to 10",
                     "It is the facility's energy over the boards', such as 1.3");
  }
  if (!(options.peak_window_s >= 1 && options.peak_window_s <= hour_s))
    throw UsageError("--peak-window must be from 1s to 1h");
  if (options.energy.every == Every::whole)
    throw UsageError("--every must be hour, day, week or month");
}

ReadOptions reading_for(const BillOptions& options, ReadOptions reading) {
  reading = reading_for(options.energy, std::move(reading));
  reading.needs_counters = true;
  return reading;
}

Bill bill_for(const energy::Rows& rows, const BillOptions& given) {
  BillOptions options = given;
  options.energy = rows.completed(options.energy);
  validate(options);
  std::optional<Biller> biller;
  rows.feed(options.energy,
            [&]() -> energy::Summation& { return biller.emplace(options).summation(); });
  return biller->finish();
}

Bill make_bill(SampleReader& reader, const BillOptions& options) {
  return bill_for(energy::Rows(reader), options);
}

Bill make_bill(const Samples& samples, const BillOptions& options) {
  return bill_for({samples, {}}, options);
}

}  // namespace wattbridge
