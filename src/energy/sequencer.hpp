#pragma once

#include <map>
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
  /// Its run had no row at the moment before, so the time in between belongs to no run.
  bool starts_run = false;
  /// How many rows of its run gave the board a power at this time, where they differed.
  std::size_t readings = 1;
};

/// Gathers rows into snapshots, and these into a timeline for each board, wherever the batches are
/// cut and however boards are interleaved.
///
/// Runs that overlap are of one board if a host or a UUID says so. Otherwise they are of different
/// machines, and each has a timeline.
class Sequencer {
 public:
  using Sink = std::function<void(std::span<Moment>)>;

  /// Passes on the moments that are complete, which are some rows behind. Throws OutOfOrder.
  void add(const Samples& batch, const Sink& sink = {});
  /// Returns the rest. Only the names of boards are remembered.
  std::vector<Moment> finish();

  std::size_t names() const { return rows_.names(); }
  /// Rows that were left out.
  std::size_t untimed_rows() const { return untimed_rows_; }
  std::size_t repeated_rows() const { return repeated_rows_; }
  /// Those of them that were in another run, of a board with no host or UUID.
  std::size_t copied_rows() const { return copied_rows_; }

 private:
  struct Timeline {
    std::size_t number = 0;
    /// Kept back for late rows, and until the usual step is known.
    std::vector<Moment> window;
    double usual_step_s = missing;
    bool has_released = false;
    std::set<std::string_view> ended_runs;
    std::set<std::string_view> other_runs;  ///< That have a row at the newest time too.

    const Snapshot& newest() const { return window.back().snapshot; }
  };
  using Timelines = std::vector<Timeline>;
  /// A run whose rows have so far only repeated those of a timeline.
  struct Copy {
    std::size_t timeline = 0;
    std::size_t rows = 0;
    Snapshot last{};
  };

  void add(Snapshot&& row);
  Timeline& timeline_for(Timelines& timelines, const Snapshot& row);
  void insert(Timeline& timeline, Snapshot&& row);
  void continue_ended_run(Timelines& timelines, std::size_t index, bool at_end);
  void release_older(Timeline& timeline);
  void release(Timeline& timeline, std::size_t count);

  RowReader rows_;
  std::vector<Timelines> boards_;
  std::map<std::pair<std::uint32_t, std::string_view>, Copy> copies_;  ///< By board and run.
  std::size_t copied_rows_ = 0;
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
