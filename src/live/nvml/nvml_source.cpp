#include "live/nvml/nvml_source.hpp"

#include <list>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "live/nvml/gpm.hpp"
#include "live/nvml/process_rows.hpp"
#include "signal/mig.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::nvml {
namespace {

using Clock = std::chrono::steady_clock;

/// The mean power of a board between reads.
class PowerMeter {
 public:
  void poll(NvmlDevice& board) {
    if (board.power_sensor() == PowerSensor::energy_counter) {
      // The counter moves in steps, so only the time from one step to another gives a true rate.
      const std::optional<double> joules = board.joules();
      if (!joules || joules == last_) return;
      const double seconds = advance();
      if (last_ && *joules > *last_ && steps_++ > 0) add(*joules - *last_, seconds);
      last_ = joules;
    } else if (const std::optional<double> watts = board.watts()) {
      const double seconds = advance();
      add((*watts + last_.value_or(*watts)) / 2 * seconds, seconds);
      last_ = watts;
    }
  }

  std::optional<double> take() {
    if (seconds_ <= 0) return {};
    return std::exchange(joules_, 0) / std::exchange(seconds_, 0);
  }

 private:
  double advance() {
    const Clock::time_point now = Clock::now();
    return Seconds(now - std::exchange(last_time_, now)).count();
  }

  void add(double joules, double seconds) {
    joules_ += joules;
    seconds_ += seconds;
  }

  Clock::time_point last_time_ = Clock::now();
  std::optional<double> last_;
  std::size_t steps_ = 0;
  double joules_ = 0;
  double seconds_ = 0;
};

struct WatchedSlice {
  std::string profile;
  std::unique_ptr<GpmCounters> gpm;
  DeviceValues counters{};
};

struct Watched {
  NvmlDevice board;
  std::unique_ptr<GpmCounters> gpm{};
  std::map<unsigned, WatchedSlice> slices{};
  ProcessRows processes{};
  PowerMeter meter{};
  DeviceValues counters{};
  Clock::time_point counters_time{};

  /// Counters are repeated when rows come faster than they may be read.
  DeviceValues read() {
    meter.poll(board);
    if (Clock::now() - counters_time > counter_period) {
      counters = board.gauges();
      if (gpm) counters.merge(gpm->read());
      read_slices();
      counters_time = Clock::now();
    }
    DeviceValues values = counters;
    if (const auto watts = meter.take()) values[column::power] = *watts;
    if (const auto joules = board.joules()) values[column::energy] = *joules;
    return values;
  }

  /// Instances come and go. A new one has no counters until the next time.
  void read_slices() {
    std::map<unsigned, WatchedSlice> present;
    for (const auto& [id, profile] : board.slices()) {
      const auto known = slices.find(id);
      if (known != slices.end() && known->second.profile == profile) {
        known->second.counters = known->second.gpm->read();
        present.insert(slices.extract(known));
      } else if (auto opened = GpmCounters::open(board, id)) {
        present.emplace(id, WatchedSlice{profile, std::move(opened)});
      }
    }
    slices = std::move(present);
  }

  Samples rows(const DeviceValues& values, bool with_processes) {
    Samples rows;
    append_row(rows, board.device(), values);
    for (const auto& [id, slice] : slices) {
      append_row(rows, board.device(), slice.counters);
      rows.add_text(column::slice).set(rows.size() - 1, std::to_string(id));
      rows.add_text(column::slice_profile).set(rows.size() - 1, slice.profile);
    }
    ReadReport unreported;
    rebuild_boards(rows, unreported);
    if (with_processes && !board.hardware().mig)
      processes.append(board, rows.number_at("gpu_util", 0), rows);
    return rows;
  }
};

class NvmlSource : public Source {
 public:
  NvmlSource(NvmlDevices boards, bool with_processes)
      : devices_(boards.devices()), notes_(boards.problems), with_processes_(with_processes) {
    DeviceValues known;
    for (NvmlDevice& board : boards.usable) {
      Watched& watched = watched_.emplace_back(Watched{.board = std::move(board)});
      watched.gpm = GpmCounters::open(watched.board);
      known.merge(watched.board.gauges());
      watched.read_slices();
      if (watched.gpm || !watched.slices.empty()) known.merge(GpmCounters::blank());
      if (!watched.slices.empty())
        columns_ = {std::string(column::slice), std::string(column::slice_profile)};
      if (watched.board.joules()) known[column::energy] = missing;
    }
    known[column::power] = missing;
    std::ranges::copy(columns_of(known), std::back_inserter(columns_));
    if (with_processes) std::ranges::copy(ProcessRows::columns(), std::back_inserter(columns_));
    columns_ = in_table_order(columns_);
    // So that the first read already has pipe counters.
    if (has_pipe_counters(columns_)) std::this_thread::sleep_for(counter_period * 1.05);
  }

  std::string description() const override {
    return has_pipe_counters(columns_) ? "NVML with GPM counters" : "NVML";
  }
  std::vector<Device> devices() const override { return devices_; }
  std::vector<std::string> columns() const override { return columns_; }
  std::vector<std::string> notes() const override { return notes_; }

  Seconds sensor_period() const override {
    const bool averages = std::ranges::any_of(watched_, [](const Watched& watched) {
      return watched.board.power_sensor() == PowerSensor::averaged_reading;
    });
    return averages ? Seconds(1) : Source::sensor_period();
  }

  void poll() override {
    for (Watched& watched : watched_) {
      if (!watched.board.loss()) watched.meter.poll(watched.board);
    }
  }

  Samples read() override {
    Samples rows;
    for (auto watched = watched_.begin(); watched != watched_.end();) {
      const NvmlDevice& board = watched->board;
      const DeviceValues values = board.loss() ? DeviceValues() : watched->read();
      if (board.loss()) {
        notes_.push_back(fmt::format("device {} stopped answering and has no more rows: {}",
                                     board.device().index, *board.loss()));
        watched = watched_.erase(watched);
      } else {
        rows.append(watched->rows(values, with_processes_));
        ++watched;
      }
    }
    if (watched_.empty()) {
      throw Error(join(notes_, "; "), "See dmesg for an Xid message. The GPU may need a reset");
    }
    return rows;
  }

 private:
  std::list<Watched> watched_;
  std::vector<Device> devices_;
  std::vector<std::string> columns_;
  std::vector<std::string> notes_;
  bool with_processes_;
};

}  // namespace

std::unique_ptr<Source> make_source(NvmlDevices boards, bool with_processes) {
  return std::make_unique<NvmlSource>(std::move(boards), with_processes);
}

}  // namespace wattbridge::nvml
