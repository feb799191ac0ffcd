#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Merges streams by their timestamps, and keeps the order within each. A stream is open only while
/// the merge is within its span, so rotated files take no more memory than one.
class TimeMerge {
 public:
  struct Source {
    /// Its first timestamp, or any earlier time. Infinite to be read when no other is open.
    double start_s = 0;
    std::function<std::unique_ptr<SampleReader>()> open;
  };

  explicit TimeMerge(std::vector<Source> sources);

  bool next(Samples& batch);

 private:
  struct Stream {
    std::unique_ptr<SampleReader> reader;
    Samples rows{};
    std::vector<double> reached{};  ///< The latest time up to each row.
    std::size_t taken = 0;

    bool refill();
  };

  double open_due_streams();

  std::vector<Source> sources_;
  std::size_t opened_ = 0;
  std::vector<Stream> streams_;
};

}  // namespace wattbridge
