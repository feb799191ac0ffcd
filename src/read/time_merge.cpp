#include "read/time_merge.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

// Well within the usual limit on descriptors. Further streams wait for a place.
constexpr std::size_t most_open = 256;

}  // namespace

TimeMerge::TimeMerge(std::vector<Source> sources, ReadReport& report)
    : sources_(std::move(sources)), report_(&report) {
  std::stable_sort(sources_.begin(), sources_.end(),
                   [](const Source& a, const Source& b) { return a.start_s < b.start_s; });
}

void TimeMerge::Stream::read_ahead() {
  while (needs_reading()) has_ended = !input.reader->next(ahead);
}

bool TimeMerge::Stream::refill() {
  if (!is_used_up()) return true;
  if (has_ended) return false;
  std::swap(rows, ahead);
  ahead.resize(0);
  double latest = reached.empty() ? 0 : reached.back();
  reached.assign(rows.size(), latest);
  std::ranges::transform(rows.numbers(column::timestamp), reached.begin(),
                         [&](double time) { return latest = std::fmax(latest, time); });
  taken = 0;
  return true;
}

/// Once any stream has run out, each reads a batch, which gives every core some work.
void TimeMerge::read_ahead() {
  const auto has_run_out = [](const Stream& stream) {
    return stream.is_used_up() && stream.needs_reading();
  };
  if (std::ranges::none_of(streams_, has_run_out)) return;
  run_in_parallel(streams_.size(), 0, [this](std::size_t k) { streams_[k].read_ahead(); });
  for (const Stream& stream : streams_) report_->take(stream.input.context->report);
}

/// Returns the time up to which no stream has rows that are still unread.
double TimeMerge::open_due_streams() {
  read_ahead();
  std::erase_if(streams_, [](Stream& stream) { return !stream.refill(); });
  double horizon = std::numeric_limits<double>::infinity();
  for (const Stream& stream : streams_) horizon = std::min(horizon, stream.reached.back());
  while (opened_ < sources_.size() && streams_.size() < most_open &&
         sources_[opened_].start_s <= horizon) {
    Stream stream{sources_[opened_++].open()};
    stream.read_ahead();
    report_->take(stream.input.context->report);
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
