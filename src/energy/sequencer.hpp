#pragma once

#include <set>
#include <vector>

#include "energy/snapshot.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {

/// Rows came too far out of order for a stream. Sorting them may help.
class OutOfOrder : public Error {
 public:
  using Error::Error;
};

/// A snapshot, and how it follows the one before on its timeline.
struct Moment {
  Snapshot snapshot;
  std::size_t timeline = 0;
  double usual_step_s = missing;
  /// It begins a new log of the board, whose times say nothing about the last one's.
  bool restarts = false;
  bool clock_was_set = false;
};

/// Gathers rows into snapshots, and these into a timeline for each board, wherever the batches are
/// cut and however boards are interleaved.
///
/// Runs that overlap are of one board if a host or a UUID says so. Otherwise they are of different
/// machines, and each has a timeline.
class Sequencer {
 public:
  /// Returns the moments that are complete, which are some rows behind. Throws OutOfOrder.
  std::vector<Moment> add(const Samples& batch);
  /// Returns the rest. Only the names of boards are remembered.
  std::vector<Moment> finish();

  std::size_t names() const { return rows_.names(); }
  /// Rows that were left out.
  std::size_t untimed_rows() const { return untimed_rows_; }
  std::size_t repeated_rows() const { return repeated_rows_; }

 private:
  struct Timeline {
    std::size_t number = 0;
    /// Kept back for late rows, and until the usual step is known.
    std::vector<Moment> window;
    double usual_step_s = missing;
    bool has_released = false;
    std::set<std::string_view> ended_runs;

    const Snapshot& newest() const { return window.back().snapshot; }
  };
  using Timelines = std::vector<Timeline>;

  Timeline& timeline_for(Timelines& timelines, const Snapshot& row);
  void insert(Timeline& timeline, Snapshot row);
  void continue_ended_run(Timelines& timelines, std::size_t index, bool at_end);
  void release_older(Timeline& timeline);
  void release(Timeline& timeline, std::size_t count);

  RowReader rows_;
  std::vector<Timelines> boards_;
  std::size_t timelines_ = 0;
  std::vector<Moment> released_;
  std::size_t untimed_rows_ = 0;
  std::size_t repeated_rows_ = 0;
};

/// The longest step that is no gap, unless the user says otherwise.
double longest_step_s(double usual_step_s);

/// A time for a message.
std::string time_text(double time_s, bool dated);

}  // namespace wattbridge::energy
