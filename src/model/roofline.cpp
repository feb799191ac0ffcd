#include "model/roofline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/columns.hpp"

namespace wattbridge {
namespace {

// What the counters read when their unit is the only bottleneck.
constexpr double saturated_memory = 0.88;
constexpr double saturated_pipe = 0.9;
/// Bytes cross the chip at the SM clock, so even a copy needs this share of the SMs' time.
constexpr double sm_time_of_a_copy = 0.6;
/// A usual kernel's time on memory over its time on the SMs, on a V100.
constexpr double usual_memory_time = 0.35;
constexpr double least_busy = 1e-3;

double cube(double value) { return value * value * value; }
double overlapped(double a, double b) { return std::cbrt(cube(a) + cube(b)); }

double memory_share(const Activity& activity, double busy, double machine_balance) {
  double share = activity[Activity::dram] / saturated_memory;
  if (is_missing(share)) share = activity[Activity::mem_util];
  if (!is_missing(share)) return std::min(share / busy, 1.0);
  const double usual = usual_memory_time * machine_balance;
  return usual / overlapped(usual, 1);
}

}  // namespace

double Activity::highest(Counter first) const {
  return std::accumulate(shares.begin() + first, shares.end(), missing,
                         [](double a, double b) { return std::fmax(a, b); });
}

double Activity::busy() const {
  if (const double share = std::fmin(shares[engine], shares[gpu_util]); !is_missing(share)) {
    return std::min(share, 1.0);
  }
  // A kernel's first and last blocks leave most SMs empty.
  if (!is_missing(shares[sm])) return 1 - cube(1 - std::min(shares[sm], 1.0));
  constexpr double surely_running = 0.02;
  return is_missing(highest()) ? missing : std::min(highest() / surely_running, 1.0);
}

ActivityColumns::ActivityColumns(const Samples& samples) {
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    columns_[k] = samples.numbers(Activity::names[k]);
    full_scales_[k] = find_column(Activity::names[k])->full_scale;
  }
}

Activity ActivityColumns::operator[](std::size_t row) const {
  Activity activity;
  for (std::size_t k = 0; k < columns_.size(); ++k) activity.shares[k] = share(k, row);
  return activity;
}

Roofline::Roofline(const Activity& activity, double busy, double machine_balance)
    : busy_(std::clamp(busy, least_busy, 1.0)),
      memory_(memory_share(activity, busy_, machine_balance)),
      sm_(std::max(std::cbrt(1 - cube(memory_)), sm_time_of_a_copy * memory_)) {
  for (std::size_t k = 0; k < pipes_.size(); ++k) {
    pipes_[k] = std::min(std::fmax(activity[Activity::fp32 + k], 0) / busy_ / saturated_pipe, 1.0);
    sm_ = std::max(sm_, pipes_[k]);
  }
}

double Roofline::bandwidth_used() const { return memory_ * saturated_memory * busy_; }

double Roofline::kernel_time(const Slowdown& slowdown) const {
  // The SMs' time is that of each pipe, and a rest that only needs SMs and their clock.
  const double in_pipes = std::accumulate(pipes_.begin(), pipes_.end(), 0.0);
  const double in_turn = in_pipes > sm_ ? sm_ / in_pipes : 1;
  const double sm =
      (sm_ - in_turn * in_pipes) * slowdown.sm +
      in_turn * std::inner_product(pipes_.begin(), pipes_.end(), slowdown.pipes.begin(), 0.0);
  return std::cbrt((cube(sm) + cube(memory_ * slowdown.memory)) / (cube(sm_) + cube(memory_)));
}

double Roofline::whole_time(double kernel_time) const {
  return std::sqrt(1 + busy_ * busy_ * (kernel_time * kernel_time - 1));
}

}  // namespace wattbridge
