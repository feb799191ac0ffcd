#include "signal/label_join.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "signal/series_tracker.hpp"
#include "signal/stage.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

constexpr ReadReport::Change labelled_rows = {"labelled", "row", "from the file of labels"};
constexpr ReadReport::Change unlabelled_rows = {"left", "row",
                                                "unlabelled, with no reading near in time"};
constexpr ReadReport::Change replaced_labels = {"set aside", "power reading", "of the log itself"};

/// The readings of one meter, in order of time.
class LabelSeries {
 public:
  LabelSeries(std::span<const double> times, std::span<const double> watts,
              std::vector<std::size_t> rows, double offset_s) {
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(times[row], row); });
    step_ = median_step(times, rows);
    for (const std::size_t row : rows) {
      times_.push_back(whole_microseconds(times[row] + offset_s));
      watts_.push_back(watts[row]);
    }
  }

  /// For the row at `time`, which follows one at `previous` unless that is missing.
  double watts(double previous, double time) const {
    const auto after = [&](double moment) {
      return std::ranges::upper_bound(times_, moment) - times_.begin();
    };
    const std::ptrdiff_t end = after(time);
    const std::ptrdiff_t begin = previous < time ? after(previous) : end;
    if (time - previous >= 2 * step_ && end - begin >= 2) {
      return std::accumulate(watts_.begin() + begin, watts_.begin() + end, 0.0) /
             static_cast<double>(end - begin);
    }
    const double behind = end > 0 ? time - times_[end - 1] : missing;
    const double ahead = end < std::ssize(times_) ? times_[end] - time : missing;
    if (behind == 0) return watts_[end - 1];
    // One lost reading is bridged, but no longer gap.
    if (behind + ahead <= 2.5 * step_) {
      return std::lerp(watts_[end - 1], watts_[end], behind / (behind + ahead));
    }
    if (behind <= step_ / 2) return watts_[end - 1];
    return ahead <= step_ / 2 ? watts_[end] : missing;
  }

 private:
  std::vector<double> times_;
  std::vector<double> watts_;
  double step_ = missing;
};

struct TimeSpan {
  double first = missing;
  double last = missing;

  void add(double time) {
    first = std::fmin(first, time);
    last = std::fmax(last, time);
  }
  std::string text(std::string_view time_column) const {
    if (is_missing(first)) return "no time";
    const auto show = time_column == column::timestamp ? format_timestamp : format_duration;
    return fmt::format("{} to {}", show(first), show(last));
  }
};

class LabelStage : public Stage {
 public:
  LabelStage(std::unique_ptr<SampleReader> source, const Samples& labels, ZoneUse zone_use,
             ReadContext& context)
      : Stage(std::move(source)),
        report_(&context.report),
        name_(printable(context.options.labels.path)),
        zone_use_(zone_use) {
    const std::vector<std::string> names = Stage::columns();
    const auto in_both = [&](std::string_view name) {
      return labels.has(name) && has_column(names, name);
    };
    time_column_ = in_both(column::timestamp) ? column::timestamp : column::elapsed;
    if (!in_both(time_column_) || !labels.has(column::power)) {
      throw Error(name_ + ": labels need power, and the same kind of time as the samples",
                  "Give both files a timestamp, or both an elapsed_s (--interval makes one)");
    }
    choose_keys(labels, names);
    load(labels, context.options.labels.offset_s);
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names = Stage::columns();
    names.emplace_back(column::power);
    return in_table_order(std::move(names));
  }

  bool next(Samples& batch) override {
    if (!source().next(batch)) {
      if (labelled_ == 0) throw no_overlap();
      return false;
    }
    check_zones_match(report_->zone_use(), zone_use_, name_);
    const auto watts = batch.add_numbers(column::power);
    const auto places = tracker_.place(batch);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      Joined& board = SeriesTracker::state_of(boards_, places[row]);
      if (!batch.text_at(column::slice, row).empty()) continue;
      if (board.meter == nullptr) board.meter = meter_of(batch, row, places[row].series);
      const double time = batch.number_at(time_column_, row);
      const double previous = std::exchange(board.last_time, time);
      if (!is_missing(watts[row])) report_->count(replaced_labels);
      const bool has_reading = board.meter != nullptr && !is_missing(time) && time != previous;
      watts[row] = has_reading ? board.meter->watts(previous, time) : missing;
      report_->count(is_missing(watts[row]) ? unlabelled_rows : labelled_rows);
      labelled_ += is_missing(watts[row]) ? 0 : 1;
      sample_span_.add(time);
    }
    return true;
  }

 private:
  struct Joined {
    const LabelSeries* meter = nullptr;
    double last_time = missing;
  };

  /// A guest's host name and device index differ from its host's, so they count only if needed.
  void choose_keys(const Samples& labels, const std::vector<std::string>& names) {
    const auto varies = [&](std::string_view name) {
      return labels.has(name) && labels.text(name)->dictionary().size() > 2;
    };
    const auto is_shared = [&](std::string_view name) {
      return labels.has(name) && has_column(names, name);
    };
    if (is_shared(column::device_uuid)) {
      keys_ = {column::device_uuid};
      return;
    }
    if (is_shared(column::host) && varies(column::host)) keys_.push_back(column::host);
    if (is_shared(column::device)) keys_.push_back(column::device);
    for (const auto name : {column::host, column::device, column::device_uuid}) {
      if (!varies(name) || is_shared(name) || (name == column::device_uuid && !keys_.empty()))
        continue;
      throw Error(
          fmt::format("{}: the labels are of more than one {}, which the samples do not name",
                      name_, name),
          "Keep only the labels of the device that was sampled");
    }
  }

  std::string key_of(const Samples& samples, std::size_t row) const {
    std::string key;
    for (const std::string_view name : keys_) (key += samples.text_at(name, row)) += '\0';
    return key;
  }

  void load(const Samples& labels, double offset_s) {
    const auto times = labels.numbers(time_column_);
    const auto watts = labels.numbers(column::power);
    std::map<std::string, std::vector<std::size_t>> rows;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (is_missing(times[row]) || is_missing(watts[row])) continue;
      rows[key_of(labels, row)].push_back(row);
      label_span_.add(times[row] + offset_s);
    }
    for (auto& [key, own] : rows) meters_.try_emplace(key, times, watts, std::move(own), offset_s);
  }

  const LabelSeries* meter_of(const Samples& batch, std::size_t row, std::uint32_t series) {
    const auto found = meters_.find(key_of(batch, row));
    if (found == meters_.end()) return nullptr;
    if (users_.try_emplace(&found->second, series).first->second != series) {
      throw Error(
          name_ + ": the samples are of several devices, and the labels do not say of which",
          "Give the labels a device column, or keep only one device's samples");
    }
    return &found->second;
  }

  Error no_overlap() const {
    if (users_.empty() && !meters_.empty() && !is_missing(sample_span_.first)) {
      return Error(fmt::format("{}: no {} of the labels is in the samples", name_, keys_.back()),
                   "Name the device alike in both files, or take that column out of the labels");
    }
    return Error(
        fmt::format("{}: no label is near a sample: the labels cover {}, the samples {}", name_,
                    label_span_.text(time_column_), sample_span_.text(time_column_)),
        "If the clocks or their zones differ, pass --labels-offset, such as -2h");
  }

  ReadReport* report_;
  std::string name_;
  ZoneUse zone_use_;
  std::string_view time_column_;
  std::vector<std::string_view> keys_;
  std::map<std::string, LabelSeries> meters_;
  std::map<const LabelSeries*, std::uint32_t> users_;
  SeriesTracker tracker_;
  std::vector<Joined> boards_;
  TimeSpan label_span_;
  TimeSpan sample_span_;
  std::size_t labelled_ = 0;
};

}  // namespace

std::unique_ptr<SampleReader> with_labels(std::unique_ptr<SampleReader> source,
                                          const Samples& labels, ZoneUse zone_use,
                                          ReadContext& context) {
  return std::make_unique<LabelStage>(std::move(source), labels, zone_use, context);
}

}  // namespace wattbridge
