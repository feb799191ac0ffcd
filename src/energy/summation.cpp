#include "energy/summation.hpp"

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "core/duration.hpp"
#include "core/text.hpp"
#include "energy/time_order.hpp"
#include "read/input_reader.hpp"
#include "sim/tables.hpp"

namespace wattbridge::energy {
namespace {

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void add_rows(Summation& summation, const Samples& samples, std::span<const std::size_t> rows,
              ZoneUse zone_use) {
  const std::vector<double> times = row_times(samples);
  for (std::size_t end = 0, begin = 0; begin < rows.size(); begin = end) {
    // Cleaning needs the rows of one scrape together.
    end = std::min(begin + batch_rows, rows.size());
    while (end < rows.size() && times[rows[end]] == times[rows[end - 1]]) ++end;
    Samples batch = samples.select(rows.subspan(begin, end - begin));
    summation.add(batch, zone_use);
  }
}

/// A batch, and what its reader had found out by then.
struct Delivery {
  Samples rows;
  ZoneUse zone_use;
  std::map<std::string, Gpu> parts;

  bool merge(InputReader& reader, const EnergyOptions& options) {
    if (options.gpu) return reader.merge_by_time({});
    return reader.merge_by_time(
        [this](const std::string& name, const Gpu& gpu) { parts.emplace(name, gpu); });
  }
  void name_parts(Summation& summation) {
    for (const auto& [name, gpu] : std::exchange(parts, {})) summation.models().add_part(name, gpu);
  }
};

/// Reads each batch while the one before is summed, where there is a core for that.
void stream(InputReader& reader, Delivery& next, Summation& summation) {
  const auto read = [&] {
    const bool has_rows = reader.next(next.rows);
    next.zone_use = reader.report().zone_use();
    return has_rows;
  };
  const auto policy =
      std::thread::hardware_concurrency() > 1 ? std::launch::async : std::launch::deferred;
  Delivery current;
  for (bool has_rows = read(); has_rows;) {
    std::swap(current, next);
    std::future<bool> ahead = std::async(policy, read);
    current.name_parts(summation);
    summation.add(current.rows, current.zone_use);
    has_rows = ahead.get();
  }
}

void feed_inputs(InputReader& reader, const EnergyOptions& options,
                 const std::function<Summation&()>& start) {
  Summation& streamed = start();
  Delivery next;
  const bool is_whole = next.merge(reader, options);
  try {
    stream(reader, next, streamed);
  } catch (const OutOfOrder&) {
    const auto again = is_whole ? reader.reopen() : nullptr;
    if (!again) throw;
    Summation& sorted = start();
    next.merge(*again, options);
    const Samples samples = collect(*again);
    next.name_parts(sorted);
    add_rows(sorted, samples, sorted_by_time(samples), again->report().zone_use());
    reader.take_report_of(*again);
  }
}

}  // namespace

std::vector<std::string> levels_of(const EnergyOptions& options) {
  std::vector<std::string> levels = options.by;
  std::ranges::replace(levels, "auto", options.sacct.empty() ? column::device : column::job);
  return levels;
}

std::shared_ptr<Groups> groups_of(const EnergyOptions& options) {
  return options.groups.empty() ? nullptr : std::make_shared<Groups>(options.groups, options.by);
}

Grouping grouping_of(const EnergyOptions& options, std::vector<std::string> levels,
                     std::shared_ptr<Groups> groups) {
  if (groups && options.by == EnergyOptions().by) append(levels, groups->names());
  if (groups && std::ranges::none_of(
                    levels, [&](const auto& level) { return groups->find(level).has_value(); })) {
    throw UsageError(fmt::format("{} has none of the names in --by, so it would change nothing",
                                 printable(options.groups)),
                     "Add one of them: " + printable(join(groups->names())));
  }
  return Grouping(levels, std::move(groups));
}

void require_energy(const Totals& totals, const EnergyOptions& options,
                    std::vector<std::string> notes) {
  if (options.allow_no_energy ||
      std::ranges::any_of(totals, [](const auto& group) { return group.second.seconds > 0; }))
    return;
  if (!totals.empty()) {
    notes.emplace_back("Log the power or the energy counter too, or pass a --model");
    throw Error(
        "the samples give no energy: they have no power, no energy counter and no model, or lie "
        "too far apart",
        join(notes, "\n  "));
  }
  throw Error(options.since || options.until
                  ? "the samples give no energy within --since and --until"
                  : "the samples give no energy",
              "A device needs two samples in time");
}

Summation::Summation(const EnergyOptions& options)
    : options_(options), models_(options.models, options.gpu), groups_(groups_of(options)) {
  validate(options);
  const auto zone =
      time_zone_of({.utc_offset_s = options.utc_offset_s, .time_zone = options.time_zone});
  zone_ = zone.value_or(TimeZone());
  has_zone_ = zone.has_value();
  const std::vector<std::string> labels = grouping(levels_of(options)).extra_labels();
  for (const std::string& name : labels) labels_.unseen[name] = name;
  if (options.sacct.empty()) return;
  const auto own_zone = options.sacct_utc_offset_s ? TimeZone(*options.sacct_utc_offset_s) : zone;
  SacctFile file = read_sacct(options.sacct, own_zone, labels);
  for (const std::string& name : file.fields) labels_.unseen.erase(name);
  match_with(options.sacct, own_zone ? ZoneUse{.has_zone = true} : file.zone_use);
  jobs_.emplace(std::move(file.jobs));
}

RollupOptions Summation::rules() {
  RollupOptions rules{
      .models = &models_,
      .spread_idle = options_.spread_idle,
      .max_gap_s = options_.max_gap_s,
      .period = {options_.since.value_or(-forever), options_.until.value_or(forever)},
      .sums = {.jobs = jobs_ ? &*jobs_ : nullptr}};
  if (options_.every != Every::whole) {
    rules.sums.period_at = [this](double time_s) {
      return period_at(time_s, options_.every, zone_);
    };
  }
  return rules;
}

void Summation::add(Samples& batch, ZoneUse zone_use) {
  for (const auto& [path, own] : matched_files_) check_zones_match(zone_use, own, path);
  labels_.check_off(batch, false, "--by");
  is_simulated_ = is_simulated_ || sim::is_simulated(batch);
  cleaner_.clean(batch, cleaning_);
  rollup_->add(batch);
  if (options_.progress) options_.progress("Rows read", rows_ += batch.size(), 0);
}

Totals Summation::finish() {
  labels_.check_off(
      {}, !options_.allow_no_energy, "--by",
      "A name may be a column or label of the logs, or come from --groups or --sacct");
  return rollup_->finish();
}

void Summation::describe(const Totals& totals, EnergyReport& report) {
  if (rollup_->model_mattered()) {
    if (auto error = models_.unused_models(); error && !options_.allow_unused_models)
      throw std::move(*error);
    report.notes = models_.take_notes(rollup_->model_use());
  }
  require_energy(totals, options_, report.notes);
  append(report.notes, cleaning_.findings());
  append(report.notes, rollup_->notes());
  if (!options_.spread_idle && rollup_->splits_boards()) {
    report.notes.emplace_back(
        "idle is what the boards would draw with nothing running, and is taken out of busy "
        "tenants' energy too; --idle spread charges it to them");
  }
  report.warnings = rollup_->warnings();
  if (jobs_) append(report.warnings, jobs_->warnings());
  if (groups_) append(report.warnings, groups_->warnings());
  describe_span(report);
}

void Summation::describe_span(EnergyReport& report) const {
  const Coverage& coverage = rollup_->coverage();
  const auto text = [&](std::optional<double> time_s) {
    return time_s ? local_time_text(*time_s, zone_) : "";
  };
  Span& span = report.span = {zone_.name(), text(options_.since), text(options_.until),   {},
                              {},           coverage.gap_s,       coverage.between_runs_s};
  if (!coverage.dated) return;
  const auto [first_s, last_s] = coverage.span;
  span.first = text(first_s);
  span.last = text(last_s);
  report.notes.push_back(
      fmt::format("the totals cover {} to {} ({})", span.first, span.last, span.time_zone));
  if (const double late_s = first_s - options_.since.value_or(first_s);
      late_s > coverage.longest_step_s) {
    report.warnings.push_back(fmt::format("the data begins {} after --since, at {}",
                                          format_duration(late_s), span.first));
  }
  if (const double early_s = options_.until.value_or(last_s) - last_s;
      early_s > coverage.longest_step_s) {
    report.warnings.push_back(
        fmt::format("the data ends {} before --until, at {}", format_duration(early_s), span.last));
  }
}

EnergyOptions Rows::completed(EnergyOptions options) const {
  const auto* inputs = dynamic_cast<const InputReader*>(reader_);
  if (inputs == nullptr) return options;
  const ReadOptions& read = inputs->options();
  if (!options.since) options.since = read.since;
  if (!options.until) options.until = read.until;
  if (!options.utc_offset_s && options.time_zone.empty()) {
    options.utc_offset_s = read.utc_offset_s;
    options.time_zone = read.time_zone;
  }
  return options;
}

void Rows::feed(const EnergyOptions& options, const std::function<Summation&()>& start) const {
  if (auto* inputs = dynamic_cast<InputReader*>(reader_))
    return feed_inputs(*inputs, options, start);
  if (reader_ != nullptr) {
    Summation& summation = start();
    for (Samples batch; reader_->next(batch);) summation.add(batch, zone_use_);
    return;
  }
  try {
    add_rows(start(), *table_, merged_runs(*table_), zone_use_);
  } catch (const OutOfOrder&) {
    add_rows(start(), *table_, sorted_by_time(*table_), zone_use_);
  }
}

}  // namespace wattbridge::energy
