#include "signal/infer_times.hpp"

#include <cmath>
#include <deque>

#include "core/columns.hpp"
#include "core/timestamp.hpp"
#include "core/units.hpp"
#include "signal/series_tracker.hpp"
#include "signal/stage.hpp"

namespace wattbridge {
namespace {

/// Sums energy and power from one step of the energy counter to a later one, since the counter
/// moves only every 100 ms or so.
class IntervalEstimate {
 public:
  void add(SeriesTracker::Place place, double watts, double joules) {
    if (is_settled()) return;
    ++rows_;
    Device& device = SeriesTracker::state_of(devices_, place);
    if (is_missing(watts) || is_missing(joules) || joules < device.joules) {
      device = {};
      return;
    }
    device.watts_since_step += (watts + device.watts) / 2;
    ++device.rows_since_step;
    if (joules > device.joules) {
      Sums& sums = device.has_stepped ? between_steps_ : before_steps_;
      sums.joules += joules - device.joules;
      sums.watts += device.watts_since_step;
      device.rows += device.rows_since_step;
      longest_ = std::max(longest_, device.rows);
      device.has_stepped = true;
    }
    if (joules != device.joules) device.watts_since_step = device.rows_since_step = 0;
    device.watts = watts;
    device.joules = joules;
  }

  bool is_settled() const {
    constexpr double enough_s = 10;
    constexpr std::size_t max_rows = 20'000;
    return rows_ >= max_rows || (longest_ >= 10 && longest_ * between_steps_.ratio() >= enough_s);
  }

  /// To three digits, which is all that the sensors give. Missing if the counter never moved.
  double seconds() const {
    const double value = (between_steps_.watts > 0 ? between_steps_ : before_steps_).ratio();
    if (!(value >= 1e-4 && value <= 3600)) return missing;
    const int shift = 2 - static_cast<int>(std::floor(std::log10(value)));
    return times_power_of_ten(std::round(times_power_of_ten(value, shift)), -shift);
  }

 private:
  struct Device {
    double watts = missing;
    double joules = missing;
    double watts_since_step = 0;
    double rows_since_step = 0;
    double rows = 0;
    bool has_stepped = false;
  };
  struct Sums {
    double joules = 0;
    double watts = 0;
    double ratio() const { return watts > 0 ? joules / watts : missing; }
  };

  std::vector<Device> devices_;
  Sums between_steps_;
  Sums before_steps_;  ///< Less exact, but all that a log of two samples has.
  double longest_ = 0;
  std::size_t rows_ = 0;
};

class ClockStage : public Stage {
 public:
  ClockStage(std::unique_ptr<SampleReader> source, bool batch_is_scrape, ReadContext& context)
      : Stage(std::move(source)),
        batch_is_scrape_(batch_is_scrape),
        report_(&context.report),
        interval_(context.options.interval_s) {}

  std::vector<std::string> columns() const override {
    std::vector<std::string> names = Stage::columns();
    names.emplace_back(column::elapsed);
    return in_table_order(std::move(names));
  }

  bool next(Samples& batch) override {
    if (!interval_) recover_interval();
    if (!held_.empty()) {
      batch = std::move(held_.front());
      held_.pop_front();
    } else if (source().next(batch)) {
      number_samples(batch, tracker_.place(batch));
    } else {
      return false;
    }
    for (double& time : batch.add_numbers(column::elapsed)) {
      time = whole_microseconds(time * *interval_);
    }
    return true;
  }

 private:
  /// Writes the number of each row's sample to `elapsed_s`.
  void number_samples(Samples& batch, std::span<const SeriesTracker::Place> places) {
    const auto numbers = batch.add_numbers(column::elapsed);
    const TextColumn* slices = batch.text(column::slice);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      // Slices, and further pods on one device, follow their board's row.
      const bool follows =
          (slices != nullptr && slices->codes()[row] != 0) ||
          (batch_is_scrape_ && row > 0 && places[row].series == places[row - 1].series);
      if (!follows) number_ = SeriesTracker::state_of(counts_, places[row])++;
      numbers[row] = number_;
    }
  }

  void recover_interval() {
    IntervalEstimate estimate;
    for (Samples batch; !estimate.is_settled() && source().next(batch); batch = {}) {
      const auto places = tracker_.place(batch);
      number_samples(batch, places);
      const auto watts = batch.numbers(column::power);
      const auto joules = batch.numbers(column::energy);
      for (std::size_t row = 0; row < batch.size(); ++row) {
        // The rows of further pods on one device have neither.
        if (batch_is_scrape_ && !watts.empty() && is_missing(watts[row])) continue;
        estimate.add(places[row], watts.empty() ? missing : watts[row],
                     joules.empty() ? missing : joules[row]);
      }
      if (held_.empty() || held_.back().size() + batch.size() > batch_rows) held_.emplace_back();
      held_.back().append(batch);
    }
    interval_ = estimate.seconds();
    report_->add_remark(
        is_missing(*interval_)
            ? "the log has no times, and its energy counter does not give them; pass --interval"
            : "the log has no times, so elapsed_s comes from its energy counter and power");
  }

  bool batch_is_scrape_;
  ReadReport* report_;
  std::optional<double> interval_;
  SeriesTracker tracker_;
  std::vector<double> counts_;
  double number_ = 0;
  std::deque<Samples> held_;
};

}  // namespace

std::unique_ptr<SampleReader> with_inferred_times(std::unique_ptr<SampleReader> source,
                                                  bool batch_is_scrape, ReadContext& context) {
  return std::make_unique<ClockStage>(std::move(source), batch_is_scrape, context);
}

}  // namespace wattbridge
