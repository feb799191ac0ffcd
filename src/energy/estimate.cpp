#include "energy/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "signal/mig.hpp"

namespace wattbridge::energy {
namespace {

// A loaded chip is warmer than an idle one and leaks more, which no quiet moment shows.
constexpr double measured_idle_sd = 0.03;
// Models are fitted mostly on busy GPUs, so they know idle power less well than they claim.
constexpr double modelled_idle_sd = 0.15;
// The least error of a slice's weight, by what it rests on.
constexpr double pipes_weight_sd = 0.2;
constexpr double engine_weight_sd = 0.4;
constexpr double activity_weight_sd = 0.5;
constexpr double size_weight_sd = 1;
// A process's time is measured, but not how hard it works in it, which differs up to fivefold.
constexpr double process_weight_sd = 0.6;
// However little the model makes of it, a busy slice draws something.
constexpr double least_dynamic_share = 0.02;

/// The tenants that take turns on one slice, or on a whole board.
struct Slice {
  std::span<const Tenant> tenants;
  SliceSize size;
  const Counters* counters;
};

Few<Slice> slices_of(const Snapshot& snapshot) {
  Few<Slice> slices;
  const std::span tenants(snapshot.tenants.data(), snapshot.tenants.size());
  for (auto first = tenants.begin(); first != tenants.end();) {
    const Owner& owner = first->owner;
    const auto last = std::find_if(first, tenants.end(), [&](const Tenant& tenant) {
      return tenant.owner.slice() != owner.slice();
    });
    if (owner.slice().empty()) {
      slices.push_back({{first, last}, {.compute = 1, .memory = 1}, &snapshot.counters});
    } else {
      slices.push_back({{first, last},
                        slice_size(snapshot.board->gpu, owner[column::slice_profile]),
                        &first->counters});
    }
    first = last;
  }
  double total = 0;
  for (const Slice& slice : slices) total += slice.size.compute;
  const double equal = 1 / static_cast<double>(slices.size());
  for (Slice& slice : slices) {
    if (is_missing(total)) slice.size = {.compute = equal, .memory = equal};
    if (total > 1) slice.size.compute /= total;
  }
  return slices;
}

/// The board with its clocks and temperature as they are, and nothing running.
Counters at_rest(Counters board) {
  for (std::size_t k = 0; k < board.values.size(); ++k) {
    if (counter_specs()[k].is_activity()) board.values[k] = 0;
  }
  return board;
}

/// The board with only this slice running.
Counters alone(Counters board, const Slice& slice) {
  for (std::size_t k = 0; k < board.values.size(); ++k) {
    const ColumnSpec& spec = counter_specs()[k];
    if (!spec.is_activity() || is_missing(board.values[k])) continue;
    const double own = slice.counters->values[k];
    board.values[k] = is_missing(own) ? 0 : own * slice.size.weight(spec.name);
  }
  return board;
}

void estimate_idle(Estimate& estimate, const RowPrediction& rest, double clock_mhz,
                   const IdleTable& idle) {
  if (const auto level = idle.at(clock_mhz)) {
    estimate.idle_measured = true;
    estimate.idle_w = level->watts;
    estimate.idle_sd_w = std::hypot(std::sqrt(level->variance), measured_idle_sd * level->watts);
  } else {
    estimate.idle_w = idle.bounded(clock_mhz, rest.watts);
    estimate.idle_sd_w = estimate.idle_w * std::fmax(rest.systematic_sd, modelled_idle_sd);
  }
}

/// The board's error is put down to the work, which is only a part of its power. But slices' errors
/// cancel in the board's, so a model that predicts boards well still gets a floor.
double modelled_weight_sd(const RowPrediction& board, const RowPrediction& rest,
                          const Counters& slice) {
  const double least = is_missing(slice["fp32_active"]) ? engine_weight_sd : pipes_weight_sd;
  return std::clamp(board.systematic_sd * board.watts / (board.watts - rest.watts), least,
                    activity_weight_sd);
}

/// Time-sharing tenants show the same counters, unless the exporter gives each its own gpu_util.
void add_weights(Few<TenantWeight>& weights, const Slice& slice, const TenantWeight& whole) {
  static const std::size_t gpu_util = counter_index("gpu_util");
  const auto count = static_cast<double>(slice.tenants.size());
  const auto own_util = [](const Tenant& tenant) {
    return is_missing(tenant.process_util) ? tenant.counters.values[gpu_util] : tenant.process_util;
  };
  double utilisation = 0;
  for (const Tenant& tenant : slice.tenants) utilisation += own_util(tenant);
  for (const Tenant& tenant : slice.tenants) {
    TenantWeight& part = weights.emplace_back(whole);
    part.owner = tenant.owner;
    part.size /= count;
    part.weight *= utilisation > 0 ? own_util(tenant) / utilisation : 1 / count;
    if (utilisation > 0 && !is_missing(tenant.process_util)) {
      part.slice = weights.size() - 1;  // Its turns are known, so it errs as a slice would.
      part.weight_sd = process_weight_sd;
    }
    if (part.use == Use::busy && part.weight == 0) part.use = Use::quiet;
  }
}

}  // namespace

void ask_for_shares(const Snapshot& snapshot, const Model& model, PredictionQueue& queue,
                    ModelFigures& figures) {
  queue.add(model, at_rest(snapshot.counters), figures.rest);
  if (snapshot.tenants.front().owner.slice() == snapshot.tenants.back().owner.slice()) return;
  const Few<Slice> slices = slices_of(snapshot);
  figures.alone.resize(slices.size());
  for (std::size_t k = 0; k < slices.size(); ++k) {
    queue.add(model, alone(snapshot.counters, slices[k]), figures.alone[k]);
  }
}

Estimate estimate_board(const Snapshot& snapshot, const ModelFigures& figures,
                        const IdleTable& idle) {
  Estimate estimate{.board = figures.board};
  const RowPrediction& rest = figures.rest;
  static const std::size_t sm_clock = counter_index(column::sm_clock);
  estimate_idle(estimate, rest, snapshot.counters.values[sm_clock], idle);

  const Few<Slice> slices = slices_of(snapshot);
  const bool by_model = !figures.alone.empty() && estimate.board.watts > rest.watts &&
                        std::ranges::none_of(slices, [](const Slice& slice) {
                          return is_missing(slice.counters->activity());
                        });
  for (std::size_t k = 0; k < slices.size(); ++k) {
    const Slice& slice = slices[k];
    const double activity = slice.counters->activity();
    TenantWeight part{.slice = estimate.tenants.size(), .size = slice.size.compute};
    if (!is_missing(activity)) part.use = Use::busy;
    if (is_missing(activity) ? snapshot.counters.is_quiet() : activity < quiet_activity) {
      part.use = Use::quiet;
      part.weight = 0;
    } else if (by_model) {
      part.weight = std::fmax(figures.alone[k].watts - rest.watts,
                              least_dynamic_share * rest.watts * part.size * activity);
      part.weight_sd = modelled_weight_sd(estimate.board, rest, *slice.counters);
    } else {
      part.weight = part.size * (is_missing(activity) ? 1 : activity);
      part.weight_sd = is_missing(activity) ? size_weight_sd : activity_weight_sd;
    }
    add_weights(estimate.tenants, slice, part);
  }
  return estimate;
}

}  // namespace wattbridge::energy
