#include "energy/ledger.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wattbridge::energy {
namespace {

double mean_watts(const Energy& energy) {
  return energy.seconds > 0 ? energy.joules() / energy.seconds : 0;
}

}  // namespace

Split AttributedStep::split(bool spread_idle) const {
  return {estimate, mean_watts(energy), spread_idle};
}

Energy AttributedStep::energy_of(const Split& split, std::span<const std::size_t> members) const {
  double watts = 0;
  for (const std::size_t member : members) watts += split.shares()[member].watts;
  const double fraction = watts > 0 ? watts / mean_watts(energy) : 0;

  Energy part = energy;
  for (const EnergySource& source : energy_sources) part.*source.joules *= fraction;
  const double own_j = fraction * energy.systematic_j;
  const double split_j = split.error_w(members) * energy.seconds;
  part.systematic_j = std::sqrt(own_j * own_j + split_j * split_j);
  part.noise_j2 *= fraction * fraction;
  return part;
}

bool Ledger::needs_model(const Snapshot& snapshot) const {
  const bool has_one_share = rules_.spread_idle && snapshot.tenants.size() == 1 &&
                             snapshot.tenants[0].owner.slice().empty();
  return rules_.is_live || is_missing(snapshot.power_w) || !had_power_ ||
         (rules_.splits && !has_one_share);
}

void Ledger::ask(const Snapshot& snapshot, const Model* model, PredictionQueue& queue,
                 ModelFigures& figures) {
  const bool is_needed = needs_model(snapshot);
  had_power_ = !is_missing(snapshot.power_w);
  if (model == nullptr) return;
  if (aligned_for_ != &model->info() || aligned_run_ != snapshot.run) history_ = {};
  aligned_for_ = &model->info();
  aligned_run_ = snapshot.run;
  const Counters aligned = queue.aligned(*model, history_, snapshot.time_s, snapshot.counters);
  if (is_needed) queue.add(*model, aligned, figures.board, snapshot.limit_w);
  if (is_needed && rules_.splits) ask_for_shares(snapshot, *model, queue, figures);
}

/// Across a gap nothing describes the work. A slice stays with its owners if they are the same on
/// both sides, and the rest of the board is unlabelled.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed
Estimate Ledger::unobserved(Snapshot after, const RowPrediction& rest) const {
  for (std::size_t k = 0; k < counter_count; ++k) {
    if (counter_specs()[k].is_activity()) after.counters.values[k] = missing;
  }
  const auto slice_of = [](const Tenant& tenant) { return tenant.owner.slice(); };
  Few<Tenant> tenants;
  for (auto first = after.tenants.begin(); first != after.tenants.end();) {
    const auto now = std::ranges::equal_range(after.tenants, slice_of(*first), {}, slice_of);
    const auto before = std::ranges::equal_range(owners_, slice_of(*first), {}, &Owner::slice);
    if (std::ranges::equal(now, before, {}, &Tenant::owner)) {
      for (const Tenant& tenant : now) tenants.push_back({tenant.owner});
    } else {
      tenants.push_back({first->owner.without_names()});
    }
    first = now.end();
  }
  after.tenants = std::move(tenants);
  return estimate_board(after, {.rest = rest}, idle_);
}

Estimate Ledger::add(const Snapshot& snapshot, const ModelFigures& figures, double max_step_s,
                     const Sink& sink) {
  Estimate estimate{.board = figures.board};
  if (rules_.splits) {
    idle_.observe(snapshot);
    estimate = estimate_board(snapshot, figures, idle_);
  }
  const bool is_gap = snapshot.time_s - meter_.last().time_s > max_step_s;
  const bool same_owners = std::ranges::equal(snapshot.tenants, owners_, {}, &Tenant::owner);
  const MeterReading reading = {.time_s = snapshot.time_s,
                                .energy_j = snapshot.energy_j,
                                .power_w = snapshot.power_w,
                                .model_w = figures.board.watts,
                                .systematic_sd = figures.board.systematic_sd,
                                .noise_sd = figures.board.noise_sd,
                                .rated_w = std::fmax(snapshot.limit_w, snapshot.tdp_w)};
  if (meter_.add(reading, max_step_s, same_owners)) {
    held_.push_back({{},
                     snapshot.board,
                     snapshot.run,
                     is_gap && rules_.splits ? unobserved(snapshot, figures.rest) : estimate,
                     is_missing(snapshot.limit_w) ? snapshot.tdp_w : snapshot.limit_w});
  }
  if (!same_owners) {
    owners_.clear();
    for (const Tenant& tenant : snapshot.tenants) owners_.push_back(tenant.owner);
  }
  pass_on(sink);
  return estimate;
}

void Ledger::close(const Sink& sink) {
  meter_.finish();
  pass_on(sink);
}

void Ledger::pass_on(const Sink& sink) {
  for (; const auto step = meter_.take(); held_.pop_front()) {
    static_cast<MeteredStep&>(held_.front()) = *step;
    sink(held_.front());
  }
}

// NOLINTBEGIN(performance-unnecessary-value-param): they are moved
void Ledger::restore(const BoardName& board, const Meter::State& meter, IdleTable idle,
                     std::vector<Owner> owners) {
  // NOLINTEND(performance-unnecessary-value-param)
  idle_ = std::move(idle);
  owners_ = std::move(owners);
  if (!meter_.restore(meter)) return;
  Snapshot last{.board = std::make_shared<BoardName>(board)};
  for (const Owner& owner : owners_) last.tenants.push_back({owner});
  if (last.tenants.empty()) last.tenants.emplace_back();
  held_.push_back({{}, last.board, {}, unobserved(last, {})});
}

}  // namespace wattbridge::energy
