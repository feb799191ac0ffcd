#include "live/nvml/nvml_source.hpp"

#include <list>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "live/nvml/gpm.hpp"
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

struct Watched {
  NvmlDevice board;
  std::unique_ptr<GpmCounters> gpm{};
  PowerMeter meter{};
  DeviceValues counters{};
  Clock::time_point counters_time{};

  /// Counters are repeated when rows come faster than they may be read.
  DeviceValues read() {
    meter.poll(board);
    if (Clock::now() - counters_time > counter_period) {
      counters = board.gauges();
      if (gpm) counters.merge(gpm->read());
      counters_time = Clock::now();
    }
    DeviceValues values = counters;
    if (const auto watts = meter.take()) values[column::power] = *watts;
    if (const auto joules = board.joules()) values[column::energy] = *joules;
    return values;
  }
};

class NvmlSource : public Source {
 public:
  explicit NvmlSource(NvmlDevices boards) : devices_(boards.devices()), notes_(boards.problems) {
    DeviceValues known;
    for (NvmlDevice& board : boards.usable) {
      Watched& watched = watched_.emplace_back(Watched{.board = std::move(board)});
      watched.gpm = GpmCounters::open(watched.board);
      known.merge(watched.board.gauges());
      if (watched.gpm) known.merge(GpmCounters::blank());
      if (watched.board.joules()) known[column::energy] = missing;
    }
    known[column::power] = missing;
    columns_ = columns_of(known);
    // So that the first read already has pipe counters.
    if (has_pipe_counters(columns_)) std::this_thread::sleep_for(counter_period * 1.05);
  }

  std::string description() const override {
    return has_pipe_counters(columns_) ? "NVML with GPM counters" : "NVML";
  }
  std::vector<Device> devices() const override { return devices_; }
  std::vector<std::string> columns() const override { return columns_; }
  std::vector<std::string> notes() const override { return notes_; }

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
        append_row(rows, board.device(), values);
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
};

}  // namespace

std::unique_ptr<Source> make_source(NvmlDevices boards) {
  return std::make_unique<NvmlSource>(std::move(boards));
}

}  // namespace wattbridge::nvml
