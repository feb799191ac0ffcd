#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/read_report.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// An input with a report of its own, so that several can be read at once.
struct OpenInput {
  std::unique_ptr<ReadContext> context;
  std::unique_ptr<SampleReader> reader{};
};

/// Merges streams by their timestamps, and keeps the order within each. A stream is open only while
/// the merge is within its span, so rotated files take no more memory than one. The open streams
/// are read on all cores.
class TimeMerge {
 public:
  struct Source {
    /// Its first timestamp, or any earlier time. Infinite to be read when no other is open.
    double start_s = 0;
    std::function<OpenInput()> open;
  };

  /// What the streams find is added to `report`, in an order that no thread decides.
  TimeMerge(std::vector<Source> sources, ReadReport& report);

  bool next(Samples& batch);

 private:
  struct Stream {
    OpenInput input;
    Samples ahead{};  ///< The batch after `rows`, or empty.
    bool has_ended = false;
    Samples rows{};
    std::vector<double> reached{};  ///< The latest time up to each row.
    std::size_t taken = 0;

    void read_ahead();
    bool needs_reading() const { return ahead.empty() && !has_ended; }
    bool is_used_up() const { return taken == reached.size(); }
    bool refill();
  };

  void read_ahead();
  double open_due_streams();

  std::vector<Source> sources_;
  ReadReport* report_;
  std::size_t opened_ = 0;
  std::vector<Stream> streams_;
};

}  // namespace wattbridge
