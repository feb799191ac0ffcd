#include "forecast/find_jobs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "core/boards.hpp"
#include "core/sample_checks.hpp"
#include "core/text.hpp"
#include "predict/model_selector.hpp"
#include "signal/cleaner.hpp"
#include "signal/series_tracker.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::forecasting {
namespace {

using Rows = std::vector<std::size_t>;

/// A job is told of rows that give no power once they cover this share of its time.
constexpr double noticeable_lack = 0.05;

/// No board's mean is this far above its highest limit.
constexpr double implausible_share = 1.2;

/// The mean of the rows that have a value.
double weighted_mean(const Rows& rows, std::span<const double> weights, const auto& value_at) {
  double sum = 0;
  double total = 0;
  for (const std::size_t row : rows) {
    const double value = value_at(row);
    sum += is_missing(value) ? 0 : weights[row] * value;
    total += is_missing(value) ? 0 : weights[row];
  }
  return total > 0 ? sum / total : missing;
}

/// `calibrate` ends a workload's name with its clock, as in "fp32/large 900MHz".
std::string_view without_clock(std::string_view name) {
  if (!name.ends_with("MHz")) return name;
  const std::size_t last = name.find_last_not_of("0123456789", name.size() - 4);
  const bool is_word = last != std::string_view::npos && (name[last] == ' ' || name[last] == '/');
  return is_word ? name.substr(0, last) : name;
}

class JobFinder {
 public:
  JobFinder(Samples rows, bool are_runs, const ForecastOptions& options, Parts& parts,
            Forecast& told)
      : rows_(std::move(rows)),
        are_runs_(are_runs),
        options_(options),
        parts_(parts),
        told_(told),
        models_(options.models, {}) {
    for (const std::string& name : rows_.column_names()) check_range(rows_, name);
    ReadReport cleaning;
    Cleaner().clean(rows_, cleaning);
    rows_.set_clean(true);
    boards_ = registry_.identify(rows_);
    watts_ = rows_.add_numbers(column::power);
    clocks_ = rows_.add_numbers(column::sm_clock);
    limits_ = rows_.add_numbers(column::power_limit);
    durations_ = rows_.add_numbers(column::duration);
    std::ranges::replace(durations_, 0.0, missing);
    weigh_by_time();
  }

  std::vector<Job> jobs() {
    std::vector<Job> jobs;
    for (auto& [job, rows] : group_rows()) {
      if (fill(job, rows)) jobs.push_back(std::move(job));
    }
    for (std::string& note : models_.take_notes()) told_.notes.push_back(std::move(note));
    if (const auto error = models_.unused_models(); error && !are_runs_) throw Error(*error);
    return jobs;
  }

 private:
  /// Each end of a step gets half of it. An energy counter stands in for a power sensor.
  void weigh_by_time() {
    weights_.assign(rows_.size(), 0);
    const std::vector<double> times = row_times(rows_);
    const auto joules = rows_.numbers(column::energy);
    for (const Rows& series : board_series(rows_)) {
      const bool by_counter = !joules.empty() && is_missing(mean_of(watts_, series));
      for (std::size_t k = 1, since = 0; k < series.size(); ++k) {
        const double step = times[series[k]] - times[series[k - 1]];
        weights_[series[k - 1]] += step / 2;
        weights_[series[k]] += step / 2;
        if (!by_counter || joules[series[k]] == joules[series[since]]) continue;
        const double watts =
            (joules[series[k]] - joules[series[since]]) / (times[series[k]] - times[series[since]]);
        const bool is_possible = watts > 0 && watts <= find_column(column::power)->max;
        while (since < k) watts_[series[++since]] = is_possible ? watts : missing;
      }
    }
  }

  const Part& part_named(std::string_view name) {
    const std::optional<Gpu>& given = options_.gpu;
    if (given && same_part(name, given->name)) return parts_[*given];
    if (const auto own = options_.parts.find(name); own != options_.parts.end()) {
      return parts_[own->second];
    }
    if (const CatalogueEntry* entry = lookup_gpu(name)) {
      if (given && !are_runs_) {
        told_.warnings.push_back(fmt::format("rows that name {} are taken as that, and not as {}",
                                             in_quotes(name), in_quotes(given->name)));
      }
      return parts_[entry->gpu];
    }
    if (given) return parts_[*given];
    for (const Model& model : options_.models) {
      const Gpu& gpu = model.info().gpu;
      if (name.empty() ? options_.models.size() == 1 : same_part(name, gpu.name))
        return parts_[gpu];
    }
    if (!name.empty()) return parts_[find_gpu(name)];
    throw Error(
        fmt::format("the {} do not say which GPU they come from", are_runs_ ? "runs" : "samples"),
        "Pass --gpu with a name from `wattbridge gpus` or a JSON file of datasheet values");
  }

  std::vector<std::pair<Job, Rows>> group_rows() {
    std::map<std::string_view, const Part*> parts;
    std::map<std::tuple<std::string_view, const Part*, std::string_view, double, double>,
             std::size_t>
        places;
    std::vector<std::pair<Job, Rows>> groups;
    std::size_t slices = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!rows_.text_at(column::slice, row).empty()) {
        ++slices;
        continue;
      }
      const std::string_view gpu = rows_.text_at(column::gpu, row);
      const Part*& part = parts[gpu];
      if (part == nullptr) part = &part_named(gpu);
      const std::string_view run = rows_.text_at(column::run, row);
      std::string_view name = rows_.text_at(column::workload, row);
      decltype(places)::key_type key = {name.empty() ? run : name, part, {}, 0, 0};
      if (are_runs_) {
        // In a time series the clock moves by itself.
        key = {without_clock(name), part, run, std::fmax(limits_[row], 0),
               weights_[row] > 0 ? 0 : std::fmax(clocks_[row], 0)};
      }
      const auto [place, is_new] = places.try_emplace(key, groups.size());
      if (is_new) groups.push_back({{.name = std::string(std::get<0>(key)), .part = part}, {}});
      groups[place->second].second.push_back(row);
    }
    if (slices > 0) {
      told_.notes.push_back(fmt::format("left out {}: a forecast is for whole boards",
                                        count_of(slices, "MIG slice row")));
    }
    return groups;
  }

  /// False for a run that cannot be used.
  bool fill(Job& job, Rows& rows) {
    if (job.name.empty() && are_runs_) return false;
    if (job.name.empty()) job.name = "log";
    find_length(job, rows);
    const double whole = weight_of(rows);
    if (is_missing(mean_of(watts_, rows))) predict_power(job, rows);
    std::erase_if(rows, [&](std::size_t row) { return is_missing(watts_[row]); });
    if (rows.empty()) {
      if (are_runs_) return false;
      throw Error(fmt::format("{} has neither power nor an activity counter", in_quotes(job.name)),
                  "Log power_w, or a counter such as sm_active or gpu_util. `wattbridge inspect` "
                  "shows what a log holds");
    }
    if (const double lacking = 1 - weight_of(rows) / whole; lacking > noticeable_lack) {
      told_.warnings.push_back(
          fmt::format("{} has no power for {:.0f}% of its time, which is taken to be like the rest",
                      in_quotes(job.name), 100 * lacking));
    }
    for (const std::size_t row : rows) {
      job.memory_mib = std::fmax(job.memory_mib, rows_.number_at("fb_used_mib", row));
    }
    job.power_w = mean(rows, watts_);
    add_phases(job, rows);
    const Gpu& gpu = job.part->gpu;
    const double most_w = std::fmax(gpu.max_limit_w.value_or(gpu.tdp_w), job.logged_limit_w());
    if (job.power_w > implausible_share * most_w) {
      told_.warnings.push_back(
          fmt::format("{} draws {:.0f} W, but the limit of {} is {:g} W at most; is that its part?",
                      in_quotes(job.name), job.power_w, in_quotes(gpu.name), most_w));
    }
    return true;
  }

  double weight_of(const Rows& rows) const {
    return std::transform_reduce(rows.begin(), rows.end(), 0.0, std::plus(),
                                 [&](std::size_t row) { return weights_[row]; });
  }

  double mean(const Rows& rows, std::span<const double> values) const {
    return weighted_mean(rows, weights_, [&](std::size_t row) { return values[row]; });
  }

  /// Rows with no times are repeats of the whole job. Boards of one run work side by side.
  void find_length(Job& job, Rows& rows) {
    job.duration_s = mean_of(durations_, rows);
    std::map<std::string_view, std::map<std::uint32_t, double>> runs;
    std::set<std::uint32_t> boards;
    for (const std::size_t row : rows) {
      const std::uint32_t board = registry_[boards_[row]]->id;
      runs[rows_.text_at(column::run, row)][board] += weights_[row];
      boards.insert(board);
    }
    job.boards = boards.size();
    const double device_seconds = weight_of(rows);
    job.is_series = device_seconds > 0;
    if (!job.is_series) {
      for (const std::size_t row : rows) weights_[row] = 1;
      job.seconds = job.device_seconds = job.duration_s;
      return;
    }
    std::erase_if(rows, [&](std::size_t row) { return weights_[row] == 0; });
    double seconds = 0;
    for (const auto& [run, of_board] : runs) {
      seconds +=
          std::ranges::max_element(of_board, {}, [](auto& own) { return own.second; })->second;
    }
    // A recording's first row comes one interval after its command started.
    job.seconds = std::fmax(seconds, job.duration_s);
    job.device_seconds = device_seconds * job.seconds / seconds;
  }

  void predict_power(Job& job, const Rows& rows) {
    const Samples own = rows_.select(rows);
    Counters counters;
    Rows all(rows.size());
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t k = 0; k < counter_count; ++k) {
      const auto values = own.numbers(counter_specs()[k].name);
      if (!values.empty()) counters.values[k] = mean_of(values, all);
    }
    models_.add_part(job.part->gpu.name, job.part->gpu);
    const Model* model = models_.find(job.part->gpu.name, counters);
    if (model == nullptr || is_missing(counters.activity())) return;
    const Predictions predicted = model->predict(own);
    for (const std::size_t k : all) {
      watts_[rows[k]] = predicted.watts[k];
      if (!is_missing(predicted.watts[k])) job.model_flags |= predicted.flags[k];
    }
    job.power_sd = std::hypot(mean_of(predicted.systematic_sd, all),
                              mean_of(predicted.noise_sd, all) / std::sqrt(all.size()));
  }

  /// Rows that are alike in all that the forecast reads are one phase, wherever they are in time.
  void add_phases(Job& job, const Rows& rows) const {
    const ActivityColumns columns(rows_);
    const auto step = [](double share) { return is_missing(share) ? -1 : std::lround(10 * share); };
    std::map<std::array<long, 8>, Rows> alike;
    for (const std::size_t row : rows) {
      const Activity activity = columns[row];
      const double tdp_w = job.part->gpu.tdp_w;
      alike[{step(std::sqrt(activity.busy())),
             step(std::fmax(activity[Activity::dram], activity[Activity::mem_util])),
             step(activity[Activity::fp32] / 2), step(activity[Activity::fp64] / 2),
             step(activity[Activity::tensor] / 2), step(2 * watts_[row] / tdp_w),
             step(2 * clocks_[row] / job.part->boost_mhz), step(10 * limits_[row] / tdp_w)}]
          .push_back(row);
    }
    const double whole = weight_of(rows);
    for (const auto& [key, own] : alike) {
      PhaseReading reading{{}, mean(own, watts_), mean(own, clocks_), mean(own, limits_)};
      for (std::size_t k = 0; k < Activity::names.size(); ++k) {
        reading.activity.shares[k] =
            weighted_mean(own, weights_, [&](std::size_t row) { return columns.share(k, row); });
      }
      job.phases.emplace_back(*job.part, reading);
      job.time_shares.push_back(weight_of(own) / whole);
    }
  }

  Samples rows_;
  bool are_runs_;
  const ForecastOptions& options_;
  Parts& parts_;
  Forecast& told_;
  ModelSelector models_;
  BoardRegistry registry_;
  std::vector<std::uint32_t> boards_;
  std::vector<double> weights_;
  std::span<double> watts_;
  std::span<double> clocks_;
  std::span<double> limits_;
  std::span<double> durations_;
};

}  // namespace

std::vector<Job> find_jobs(const Samples& log, const ForecastOptions& options, Parts& parts,
                           Forecast& told) {
  std::vector<Job> jobs = JobFinder(log, false, options, parts, told).jobs();
  if (jobs.empty()) throw Error("there are no samples of a whole board", "Give at least one row");
  return jobs;
}

std::vector<Job> find_runs(const ForecastOptions& options, Parts& parts, Forecast& told) {
  return JobFinder(options.runs, true, options, parts, told).jobs();
}

}  // namespace wattbridge::forecasting
