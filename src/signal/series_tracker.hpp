#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/boards.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Tells which board or slice each row of a stream belongs to, for stages that keep state.
class SeriesTracker {
 public:
  /// Past this many devices all are forgotten, which bounds the memory of every stage.
  static constexpr std::size_t max_series = std::size_t{1} << 17U;

  struct Place {
    std::uint32_t series = 0;  ///< From 0 up, in order of appearance.
    bool starts = false;       ///< The first row of this device, or of a new run on it.
  };

  /// One place per row, valid until the next call.
  std::span<const Place> place(const Samples& batch);

  /// The state of a row's device among `states`, made afresh where a series starts.
  template <class State>
  static State& state_of(std::vector<State>& states, Place place) {
    if (states.size() <= place.series) states.resize(place.series + 1);
    if (place.starts) states[place.series] = State{};
    return states[place.series];
  }

 private:
  BoardRegistry boards_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> numbers_;
  std::vector<std::string> runs_;
  std::vector<Place> places_;
};

/// The time of each row: its `timestamp`, or else its `elapsed_s`, or else missing.
std::vector<double> row_times(const Samples& samples);

/// The rows of each stretch of time on one board, in order. A stretch ends with its run, where time
/// goes back, and at a gap. Slices and rows with no time are in none.
std::vector<std::vector<std::size_t>> board_series(const Samples& samples);

/// The mean of those `rows` that have a value. It is exact where they all agree.
double mean_of(std::span<const double> values, std::span<const std::size_t> rows);

/// The median step between the times of `rows`, or missing if there is none.
double median_step(std::span<const double> times, std::span<const std::size_t> rows);

}  // namespace wattbridge
