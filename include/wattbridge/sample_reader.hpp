#pragma once

#include <string>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// A stream of samples in bounded batches, from a file, a pipe, a server or a live GPU.
/// Where the batches are cut never changes a result.
class SampleReader {
 public:
  virtual ~SampleReader() = default;

  /// Every column that a batch may hold, known before the first batch.
  virtual std::vector<std::string> columns() const = 0;

  /// Replaces `batch` with the next rows, at least one. Returns false at the end.
  virtual bool next(Samples& batch) = 0;

  /// Sentences for the user on what was ignored, changed or assumed so far.
  virtual std::vector<std::string> notes() const { return {}; }
};

/// All the remaining rows of `reader` in one table.
Samples collect(SampleReader& reader);

}  // namespace wattbridge
