#include "live/nvml/process_rows.hpp"

#include <algorithm>
#include <utility>

#include "core/processes.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::nvml {
namespace {

using std::chrono::microseconds;

// The driver samples between six times and once a second, depending on the part.
constexpr std::chrono::seconds longest_sample_period{1};
// The board's and the processes' shares cover different moments, so they never quite agree.
constexpr double least_unexplained_util = 25;

}  // namespace

std::vector<std::string> ProcessRows::columns() {
  using namespace column;
  const std::array names = {process_util, process, program, user, job, container};
  return {names.begin(), names.end()};
}

void ProcessRows::refresh(NvmlDevice& board, double gpu_util) {
  const Clock::time_point now = Clock::now();
  if (now >= asked_ && now - asked_ < counter_period) return;
  const auto since = std::min(std::max(sampled_, asked_ - longest_sample_period), now);
  asked_ = now;
  const auto samples = board.process_samples(
      std::chrono::duration_cast<microseconds>(since.time_since_epoch()).count());
  if (!samples) return processes_.clear();

  std::map<unsigned, std::vector<double>> shares;
  for (const unsigned pid : board.processes()) shares[pid];
  for (const ProcessSample& sample : *samples) {
    shares[sample.pid].push_back(sample.sm);
    sampled_ = std::clamp(Clock::time_point(microseconds(sample.timestamp_us)),
                          std::min(sampled_, now), now);
  }
  // No sample at all may only mean that the driver has not taken another yet.
  const bool repeats = samples->empty() && now - sampled_ < longest_sample_period;
  std::erase_if(processes_, [&](const auto& entry) { return !shares.contains(entry.first); });
  double explained = 0;
  for (const auto& [pid, utils] : shares) {
    const auto [entry, is_new] = processes_.try_emplace(pid);
    Seen& seen = entry->second;
    if (is_new) seen.names = names_of_process(pid).value_or(ProcessNames());
    if (!repeats) seen.util = 0;
    for (const double util : utils) seen.util += util / static_cast<double>(utils.size());
    explained += seen.util;
  }
  // In a container the driver may hide the neighbours, whose work is not that of those it shows.
  const double busy = std::min(gpu_util, std::exchange(gpu_util_, gpu_util));
  unexplained_util_ = samples->empty() && repeats ? unexplained_util_ : busy - explained;
}

void ProcessRows::append(NvmlDevice& board, double gpu_util, Samples& rows) {
  refresh(board, gpu_util);
  for (const auto& [pid, seen] : processes_) {
    const std::size_t row = rows.size();
    append_row(rows, board.device(), {{column::process_util, seen.util}});
    rows.add_text(column::process).set(row, std::to_string(pid));
    rows.add_text(column::program).set(row, seen.names.program);
    rows.add_text(column::user).set(row, seen.names.user);
    rows.add_text(column::job).set(row, seen.names.job);
    rows.add_text(column::container).set(row, seen.names.container);
  }
  if (!processes_.empty() && unexplained_util_ >= least_unexplained_util)
    append_row(rows, board.device(), {{column::process_util, unexplained_util_}});
}

}  // namespace wattbridge::nvml
