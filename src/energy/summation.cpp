#include "energy/summation.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "core/duration.hpp"
#include "core/hour_price.hpp"
#include "core/text.hpp"
#include "energy/job_sums.hpp"
#include "energy/joined.hpp"
#include "formats/power_hint.hpp"
#include "read/input_reader.hpp"
#include "sim/tables.hpp"

namespace wattbridge::energy {
namespace {

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void keep_selected(Sums& sums, const Grouping& grouping, const EnergyOptions& options) {
  std::erase_if(sums.totals,
                [key = grouping.left_out()](auto& group) { return group.first.key == key; });
  if (!sums.totals.empty() || options.allow_no_energy) return;
  std::vector<std::string> asked;
  for (const auto& [name, values] : grouping.selection().only)
    asked.push_back(printable(name) + " " + in_quotes(join(values, " or ")));
  if (grouping.selection().only_matched) asked.emplace_back("a name and the labels of --match");
  throw Error("no tenant has " + join(asked, " and "), "Run it without --only to see the names");
}

}  // namespace

std::vector<std::string> levels_of(const EnergyOptions& options) {
  std::vector<std::string> levels = options.by;
  std::ranges::replace(levels, "auto", options.sacct.empty() ? column::device : column::job);
  return levels;
}

std::shared_ptr<const Groups> groups_of(const EnergyOptions& options) {
  if (options.groups.empty()) return nullptr;
  std::vector<std::string> wanted = options.by;
  for (const auto& [name, values] : options.only) wanted.push_back(name);
  return std::make_shared<Groups>(options.groups, wanted);
}

Grouping grouping_of(const EnergyOptions& options, std::vector<std::string> levels,
                     std::shared_ptr<const Groups> groups, bool only_matched) {
  for (const GroupFile& file : groups ? std::span(groups->files()) : std::span<const GroupFile>()) {
    if (options.by == EnergyOptions().by) append(levels, file.names());
    const auto has = [&](const std::string& name) { return file.find(name).has_value(); };
    if (std::ranges::any_of(levels, has) ||
        std::ranges::any_of(std::views::keys(options.only), has))
      continue;
    throw UsageError(
        fmt::format("{} has none of the names in --by, so it would change nothing", file.name()),
        "Add one of them: " + printable(join(file.names())));
  }
  return Grouping(levels, std::move(groups), {options.only, only_matched});
}

SideRequest side_request(const EnergyOptions& options, const Grouping& grouping) {
  return {.labels = grouping.extra_labels(),
          .host_power = options.host_power,
          .count = options.per,
          .all_counters = !options.spread_idle};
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
  side_ = std::make_shared<SideCollector>(
      side_request(options, grouping_of(options, levels_of(options), groups_)));
  if (!options.meter_hosts.empty()) {
    meter_hosts_.emplace(options.meter_hosts, std::array{std::string(column::host)});
    if (!meter_hosts_->find(column::host))
      throw Error(meter_hosts_->name() + " has no column host", "Start it with instance,host");
  }
  const std::vector<std::string>& labels = side_->request().labels;
  for (const std::string& name : labels) labels_.unseen[name] = name;
  if (options.sacct.empty()) return;
  const auto own_zone = options.sacct_utc_offset_s ? TimeZone(*options.sacct_utc_offset_s) : zone;
  SacctFile file = read_sacct(options.sacct, own_zone, labels);
  for (const std::string& name : file.fields) labels_.unseen.erase(name);
  match_with(options.sacct, own_zone ? ZoneUse{.has_zone = true} : file.zone_use);
  jobs_.emplace(std::move(file.jobs));
}

Summation::~Summation() = default;

SummaryRules Summation::rules(std::vector<std::string> levels) const {
  SummaryRules rules{.grouping = grouping_of(options_, std::move(levels), groups_, has_unmatched_),
                     .rate_at = [rate = Rate{.price = options_.price_per_kwh.value_or(0)}](
                                    double) { return rate; },
                     .jobs = jobs_ ? &*jobs_ : nullptr,
                     .joins = joins_.get()};
  if (!options_.price_per_gpu_hour.empty()) {
    rules.hour_price = [this](const BoardName& board) {
      return hour_price_of(board.gpu.empty() ? models_.default_part() : board.gpu,
                           options_.price_per_gpu_hour);
    };
  }
  if (options_.every != Every::whole)
    rules.period_at = [this](double time_s) { return period_at(time_s, options_.every, zone_); };
  return rules;
}

void Summation::check(const Samples& batch, ZoneUse zone_use) {
  const std::scoped_lock lock(mutex_);
  zone_use_ = {zone_use_.has_zone || zone_use.has_zone,
               zone_use_.assumed_utc || zone_use.assumed_utc};
  for (const auto& [path, own] : matched_files_) check_zones_match(zone_use_, own, path);
  labels_.check_off(batch, false, "--by");
  is_simulated_ = is_simulated_ || sim::is_simulated(batch);
  has_unmatched_ = has_unmatched_ || batch.has(unmatched_label);
  if (options_.progress) options_.progress("Rows read", rows_ += batch.size(), 0);
}

void Summation::collect(std::size_t number, SampleReader& reader,
                        const std::function<ZoneUse()>& zone_use) {
  timeline::Collector::Input input(*collector_, number);
  for (Samples batch; reader.next(batch);) {
    check(batch, zone_use());
    if (const auto of_boards = side_->take(batch)) batch = batch.select(*of_boards);
    for (const std::string& name : side_->columns()) batch.remove(name);
    input.add(batch);
  }
  input.close();
}

/// Throws for a name that is neither among `columns` nor in a side series.
void Summation::require_names(std::span<const std::string> columns) const {
  const auto is_there = [&](const std::string& name) {
    return has_column(columns, name) || side_->has(name);
  };
  const auto require = [](bool is_met, std::string_view flag, std::string_view what,
                          std::string_view cure) {
    if (!is_met) throw Error(fmt::format("{}: there is no {} in the input", flag, what), cure);
  };
  for (const std::string& name : std::views::keys(labels_.unseen)) {
    require(is_there(name), options_.only.contains(name) ? "--only" : "--by", in_quotes(name),
            is_kube_label(name)
                ? "Check the spelling. kube-state-metrics gives only the labels that its "
                  "--metric-labels-allowlist lets through"
                : "Check the spelling. A name may be a column or label of the logs, or come from "
                  "--groups or --sacct. A label of a pod or namespace is label_NAME");
  }
  const std::string meter(host_power_column);
  require(!options_.host_power || is_there(meter), "--host-power", "server's meter",
          "Give a column host_power_w or the series of IPMI, Redfish, Kepler or CEEMS, or pass "
          "--column host_power_w=NAME");
  const auto is_count = [&](const std::string& name) { return name != meter && is_there(name); };
  require(options_.per.empty() || std::ranges::any_of(side_->columns(), is_count), "--per",
          in_quotes(options_.per),
          "Name a column or metric with a rising count. tokens stands for those of vLLM, SGLang, "
          "TGI, llama.cpp and Dynamo");
}

void Summation::make_joins() {
  const SideRequest& request = side_->request();
  if (!request.host_power && request.count.empty() &&
      std::ranges::none_of(request.labels, is_kube_label))
    return;
  const auto rename = [this](const SideSeries& series) -> std::string {
    if (!meter_hosts_) return {};
    const std::string_view label = series.label(meter_hosts_->keys()[0]);
    const std::string address(label.empty() ? series.name(column::host) : label);
    for (const std::string& own : {address, joining::bare_address(address)}) {
      std::vector<std::string> member(meter_hosts_->keys().size());
      member[0] = own;
      if (const auto* row = meter_hosts_->row_for(member))
        return (*row)[*meter_hosts_->find(column::host)];
    }
    return {};
  };
  joins_ = std::make_unique<joining::Joins>(*side_, *collector_, metering({}).period, rename);
}

void Summation::collect(const Rows& rows) {
  if (auto* inputs = dynamic_cast<InputReader*>(rows.reader)) {
    if (inputs->options().side_series) side_ = inputs->options().side_series;
    if (!options_.allow_no_energy) require_names(inputs->columns());
    const InputReader::PartSink name_part = [this](const std::string& name, const Gpu& gpu) {
      const std::scoped_lock lock(mutex_);
      models_.add_part(name, gpu);
    };
    inputs->read_whole(options_.gpu ? nullptr : name_part);
    inputs->read_raw(options_.threads,
                     [&](std::size_t k, SampleReader& reader, const ReadReport& report) {
                       collect(k, reader, [&] { return report.zone_use(); });
                     });
    check({}, inputs->report().zone_use());
    power_hint_ = power_hint(inputs->report().ignored());
  } else if (rows.reader != nullptr) {
    collect(0, *rows.reader, [&] { return rows.zone_use; });
  } else {
    check(*rows.table, rows.zone_use);
    const auto of_boards = side_->take(*rows.table);
    if (of_boards) collector_->add(rows.table->select(*of_boards));
    if (!of_boards) collector_->add(*rows.table);
  }
  if (!options_.allow_no_energy) require_names({});
  make_joins();
}

MeteringOptions Summation::metering(LedgerRules rules) const {
  return {.rules = rules,
          .max_gap_s = options_.max_gap_s,
          .period = {options_.since.value_or(-forever), options_.until.value_or(forever)},
          .assumed_utc = zone_use_.assumed_utc,
          .threads = options_.threads};
}

Survey Summation::meter(LedgerRules rules,
                        const std::function<std::unique_ptr<BoardSink>()>& make_sink) {
  if ((jobs_ || options_.every != Every::whole || options_.since || options_.until) &&
      !std::ranges::all_of(collector_->series(), &timeline::Series::dated)) {
    throw Error(
        "the samples have no dates, so they cannot be matched with a period or a sacct file",
        "Use a log with timestamps");
  }
  if (options_.host_power || !options_.per.empty()) {
    MeteringOptions unsplit = metering({.splits = false, .pauses_are_gaps = rules.pauses_are_gaps});
    unsplit.wants_findings = false;
    meter_boards(*collector_, models_, unsplit,
                 [&] { return std::make_unique<JoinSink>(*joins_); });
    joins_->meters.settle();
    joins_->counts.settle();
  }
  Survey survey{meter_boards(*collector_, models_, metering(rules), make_sink), is_simulated_,
                models_.has_fitting_model()};
  collector_.reset();
  const Findings& findings = survey.findings;
  const bool is_modelled = findings.total.model_j > 0;
  if (!is_modelled && findings.gaps == 0 && !rules.splits) return survey;
  if (const auto error = models_.unused_models()) survey.unused_models = error->what();
  const std::string_view use =
      is_modelled    ? "gives the energy that no sensor measured"
      : rules.splits ? "helps to divide each board's energy; all of that energy was measured"
                     : "";
  for (std::string& note : models_.take_notes(use)) survey.model_notes.insert(std::move(note));
  return survey;
}

void Survey::merge(const Survey& other) {
  findings.merge(other.findings);
  is_simulated |= other.is_simulated;
  has_fitting_model |= other.has_fitting_model;
  if (unused_models.empty()) unused_models = other.unused_models;
  model_notes.insert(other.model_notes.begin(), other.model_notes.end());
}

EnergyReport Summation::conclude(const Survey& survey, Sums& sums,
                                 const SummaryRules& rules) const {
  const Findings& findings = survey.findings;
  if (!options_.allow_no_energy) findings.refuse_if_none_is_healthy();
  if (findings.boards == 0 && findings.untimed_rows > 0) {
    throw Error("the samples have no time, so their energy is unknown",
                "Pass --interval with the time that the logger left between two samples");
  }
  if (!survey.unused_models.empty() && !survey.has_fitting_model && !options_.allow_unused_models)
    throw Error(survey.unused_models);
  EnergyReport report{.notes = {survey.model_notes.begin(), survey.model_notes.end()},
                      .warnings = findings.warnings()};
  if (splits_boards(rules)) append(report.warnings, assign_vacancies(sums, rules));
  std::vector<std::string> cures = report.notes;
  if (!power_hint_.empty()) cures.insert(cures.begin(), power_hint_);
  require_energy(sums.totals, options_, cures);
  append(report.notes, findings.notes());
  report.routine_notes = findings.routine_remarks;
  if (joins_) {
    add_unheld(*joins_, rules, sums);
    Sum all;
    for (const Sum& sum : std::views::values(sums.totals)) all.add(sum);
    describe_joins(*joins_, all, options_, report);
  }
  if (!rules.grouping.selection().keeps_all()) keep_selected(sums, rules.grouping, options_);
  if (has_unmatched_)
    report.notes.emplace_back(
        "--match leaves out some tenants of its boards, so these were split whole, and only the "
        "tenants that match were kept");
  if (groups_) append(report.warnings, groups_->warnings(sums.unlisted));
  describe_span(findings, report);
  return report;
}

void Summation::describe_span(const Findings& findings, EnergyReport& report) const {
  const auto text = [&](std::optional<double> time_s) {
    return time_s ? local_time_text(*time_s, zone_) : "";
  };
  Span& span = report.span = {zone_.name(), text(options_.since), text(options_.until),   {},
                              {},           findings.total.gap_s, findings.between_runs_s};
  if (!findings.dated) return;
  const auto [first_s, last_s] = findings.span;
  span.first = text(first_s);
  span.last = text(last_s);
  report.notes.push_back(
      fmt::format("the totals cover {} to {} ({})", span.first, span.last, span.time_zone));
  report.routine_notes.push_back(report.notes.back());
  if (const double late_s = first_s - options_.since.value_or(first_s);
      late_s > findings.longest_step_s) {
    report.warnings.push_back(fmt::format("the data begins {} after --since, at {}",
                                          format_duration(late_s), span.first));
  }
  if (const double early_s = options_.until.value_or(last_s) - last_s;
      early_s > findings.longest_step_s) {
    report.warnings.push_back(
        fmt::format("the data ends {} before --until, at {}", format_duration(early_s), span.last));
  }
}

EnergyOptions Rows::completed(EnergyOptions options) const {
  const auto* inputs = dynamic_cast<const InputReader*>(reader);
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

}  // namespace wattbridge::energy
