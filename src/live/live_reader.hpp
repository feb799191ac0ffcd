#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "live/source.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

inline constexpr std::chrono::milliseconds power_poll_period{10};

struct LiveOptions {
  /// The time that a row covers.
  Seconds interval{1};
  /// Asked at every poll. Once it is true, a last batch covers the time since the one before.
  std::function<bool()> stop{};
  /// The share of a core to stay under, by polling power less often where the driver is slow.
  double cpu_budget = 0.008;
  /// Whether rows may then cover longer too, as long as the time between two polls.
  bool stretches = false;
};

/// A source as a stream: each batch has a row per device, stamped with the end of its interval and
/// with the host's name. `next` waits for it. Impossible values are made missing, and noted.
class LiveReader : public SampleReader {
 public:
  using Clock = std::chrono::steady_clock;

  /// Starts the first interval.
  LiveReader(std::unique_ptr<Source> source, LiveOptions options);

  std::vector<std::string> columns() const override;
  bool next(Samples& batch) override;
  std::vector<std::string> notes() const override;

  const Source& source() const { return *source_; }
  /// The state of the devices when the first interval began. It is not part of the stream.
  const Samples& baseline() const { return baseline_; }
  /// When the latest rows were read.
  Clock::time_point read_at() const { return read_at_; }

 private:
  void poll_until(Clock::time_point deadline);
  void keep_to_budget();
  Samples read();

  std::unique_ptr<Source> source_;
  LiveOptions options_;
  std::string host_;
  std::set<std::string_view> impossible_;
  Clock::time_point read_at_;
  double stamp_s_ = 0;
  Samples baseline_;
  bool stopped_ = false;
  Clock::time_point deadline_;
  Seconds poll_period_ = power_poll_period;
  Seconds polling_cpu_{};
  std::size_t polls_ = 0;
};

/// Throws UsageError unless rows can cover this long.
void validate_interval(Seconds interval);

}  // namespace wattbridge
