#include "read/time_merge.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

// Well within the usual limit on descriptors. Further streams wait for a place.
constexpr std::size_t most_open = 256;

}  // namespace

TimeMerge::TimeMerge(std::vector<Source> sources) : sources_(std::move(sources)) {
  std::stable_sort(sources_.begin(), sources_.end(),
                   [](const Source& a, const Source& b) { return a.start_s < b.start_s; });
}

bool TimeMerge::Stream::refill() {
  if (taken < reached.size()) return true;
  if (!reader->next(rows)) return false;
  double latest = reached.empty() ? 0 : reached.back();
  reached.assign(rows.size(), latest);
  std::ranges::transform(rows.numbers(column::timestamp), reached.begin(),
                         [&](double time) { return latest = std::fmax(latest, time); });
  taken = 0;
  return true;
}

/// Returns the time up to which no stream has rows that are still unread.
double TimeMerge::open_due_streams() {
  std::erase_if(streams_, [](Stream& stream) { return !stream.refill(); });
  double horizon = std::numeric_limits<double>::infinity();
  for (const Stream& stream : streams_) horizon = std::min(horizon, stream.reached.back());
  while (opened_ < sources_.size() && streams_.size() < most_open &&
         sources_[opened_].start_s <= horizon) {
    Stream stream{sources_[opened_++].open()};
    if (!stream.refill()) continue;
    horizon = std::min(horizon, stream.reached.back());
    streams_.push_back(std::move(stream));
  }
  return horizon;
}

bool TimeMerge::next(Samples& batch) {
  const double horizon = open_due_streams();
  if (streams_.size() == 1 && streams_[0].taken == 0) {
    std::swap(batch, streams_[0].rows);
    streams_[0].taken = batch.size();
    return true;
  }
  Samples due;
  std::vector<double> times;
  std::vector<std::size_t> rows;
  for (Stream& stream : streams_) {
    for (rows.clear();
         stream.taken < stream.reached.size() && stream.reached[stream.taken] <= horizon;) {
      times.push_back(stream.reached[stream.taken]);
      rows.push_back(stream.taken++);
    }
    if (!rows.empty()) due.append(stream.rows.select(rows));
  }
  rows.resize(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(times[row], row); });
  batch = due.select(rows);
  return !batch.empty();
}

}  // namespace wattbridge
