#include "model/physical/datasheet_prior.hpp"

#include <algorithm>
#include <cmath>

#include "core/columns.hpp"
#include "model/board/board_physics.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::physical {
namespace {

/// What a counter's unit draws when saturated at the top clock, as a share of the TDP.
struct Load {
  std::string_view name;
  InputKind kind = InputKind::unit;
  Part part = Part::compute;
  double share = 0;
  double typical = 0;  ///< Its usual activity on a busy GPU, for when it has no counter.
};

constexpr auto loads = std::to_array<Load>({
    {"gr_active", InputKind::busy},
    {"sm_active", InputKind::busy},
    {"gpu_util", InputKind::busy},
    {"sm_occupancy", InputKind::unit, Part::compute, 0.08, 0.5},
    {"tensor_active", InputKind::unit, Part::compute, 0.45, 0.05},
    {"fp64_active", InputKind::unit, Part::compute, 0.2, 0.05},
    {"fp32_active", InputKind::unit, Part::compute, 0.3, 0.2},
    {"fp16_active", InputKind::unit, Part::compute, 0.25, 0.02},
    {"int_active", InputKind::unit, Part::compute, 0.2, 0.15},
    {"sfu_active", InputKind::unit, Part::compute, 0.2, 0.02},
    {"branch_active", InputKind::unit, Part::compute, 0.05, 0.1},
    {"l2_active", InputKind::unit, Part::compute, 0.2, 0.15},
    {"shared_active", InputKind::unit, Part::compute, 0.15, 0.05},
    {"dram_active", InputKind::unit, Part::memory},
    {"mem_util", InputKind::unit, Part::memory},
    {"pcie_tx_bytes", InputKind::link, Part::transfer, 0.03},
    {"pcie_rx_bytes", InputKind::link, Part::transfer, 0.03},
    {"nvlink_tx_bytes", InputKind::link, Part::transfer, 0.03},
    {"nvlink_rx_bytes", InputKind::link, Part::transfer, 0.03},
    {column::sm_clock, InputKind::core_clock},
    {column::mem_clock, InputKind::memory_clock},
    {"fb_used_mib", InputKind::state, Part::idle, 0.005},
    {"gpu_temp_c", InputKind::state, Part::idle, 0.04},
});
constexpr Load extra_load = {"", InputKind::unit, Part::compute, 0.05};

// More shares of the TDP.
constexpr double wake_share = 0.03;
constexpr double busy_share = 0.08;
constexpr double memory_share = 0.3;
constexpr double typical_memory_activity = 0.3;

// How one unit's draw is divided among its terms.
constexpr double saturating_part = 0.25;
constexpr double memory_controller_part = 0.25;
/// How much of the draw of units with no counter follows the counted units, not busy time.
constexpr double unseen_follows_units = 0.5;

// Standard deviations of logarithms: shared by all terms, by the dynamic ones, by those of one
// counter, and each term's own.
constexpr double overall_sd = 0.15;
constexpr double dynamic_sd = 0.3;
constexpr double counter_sd = 0.5;
constexpr double term_sd = 0.6;
constexpr double slope_sd = 0.6;
constexpr double slope_memory = 1.5;
constexpr double limit_sd = 0.04;

const Load& load_of(std::string_view name) {
  const auto* found = std::ranges::find(loads, name, &Load::name);
  return found == loads.end() ? extra_load : *found;
}

/// A saturated FP64 pipe draws little on a part that has few of them.
double fp64_share(const Gpu& gpu) {
  if (!gpu.fp64_tflops) return load_of("fp64_active").share;
  return 0.4 * std::sqrt(std::min(*gpu.fp64_tflops / gpu.fp32_tflops, 1.0));
}

Input make_input(const Gpu& gpu, const ModelInput& input) {
  const InputKind kind = load_of(input.name).kind;
  const ColumnSpec* column = find_column(input.name);
  double scale = column != nullptr && column->is_activity() ? column->full_scale : input.peak;
  // A log taken at low clocks must not pass for the top of the voltage curve.
  if (kind == InputKind::core_clock && scale < 0.85 * boost_clock_mhz(gpu)) {
    scale = boost_clock_mhz(gpu);
  }
  if (column != nullptr && column->unit == Unit::celsius) scale = 100;
  return {input.name, kind, scale > 0 ? scale : 1};
}

class TermList {
 public:
  TermList(const BoardPhysics& board, std::span<const Input> inputs)
      : gpu_(board.gpu), inputs_(inputs) {
    add_idle(board);
    if (count(InputKind::unit) > 0) {
      add({"awake", Part::compute, Supply::fixed, Shape::awake}, wake_share);
      add({"awake:core", Part::compute, Supply::core, Shape::awake}, share_per_busy_term());
    }
    for (std::size_t k = 0; k < inputs.size(); ++k) add_input(k);
  }

  std::vector<Term> terms;
  Vector log_watts;

 private:
  double count(InputKind kind) const {
    return static_cast<double>(std::ranges::count(inputs_, kind, &Input::kind));
  }

  double memory_counters() const {
    return static_cast<double>(std::ranges::count_if(
        inputs_, [](const Input& input) { return load_of(input.name).part == Part::memory; }));
  }

  /// The usual draw of the units that have no counter, which other terms must carry.
  double unseen_share() const {
    double share = memory_counters() > 0 ? 0 : memory_share * typical_memory_activity;
    for (const Load& load : loads) {
      const bool seen = std::ranges::find(inputs_, load.name, &Input::name) != inputs_.end();
      if (!seen) share += load.share * load.typical;
    }
    return share;
  }

  double share_per_busy_term() const {
    const bool has_units = count(InputKind::unit) > 0;
    const double carried = unseen_share() * (has_units ? 1 - unseen_follows_units : 1);
    return (busy_share + carried) / (count(InputKind::busy) + (has_units ? 1 : 0));
  }

  void add(Term term, double share) {
    terms.push_back(std::move(term));
    log_watts.push_back(std::log(share * gpu_.tdp_w));
  }

  /// A board that sleeps keeps only a share of its idle power. The rest comes back with the SM
  /// clock, or where none is logged, with any work.
  void add_idle(const BoardPhysics& board) {
    const auto sign = std::ranges::min_element(inputs_, {}, [](const Input& input) {
      return input.kind == InputKind::core_clock ? 0 : 1 + static_cast<int>(input.kind);
    });
    Term memory{"memory_idle", Part::idle, Supply::memory};
    IdleWatts idle = board.idle;
    if (board.sleeps() && sign != inputs_.end()) {
      memory.input = sign - inputs_.begin();
      memory.shape = sign->kind == InputKind::core_clock ? Shape::clocked : Shape::saturating;
      const double lowest = board.idle_w(board.lowest_mhz / board.top_mhz) - idle.memory;
      // With no clock, the voltage and the clock tree count as at the top.
      const bool has_clock = memory.shape == Shape::clocked;
      const double kept =
          std::min(board.asleep_w() / (has_clock ? lowest : board.idle_w(1) - idle.memory), 1.0);
      for (double* watts : {&idle.board, &idle.leakage, &idle.clock_tree}) {
        if (watts == &idle.clock_tree && has_clock) continue;
        idle.memory += (1 - kept) * *watts;
        *watts *= kept;
      }
    }
    add({"board", Part::idle, Supply::fixed}, idle.board / gpu_.tdp_w);
    add(std::move(memory), idle.memory / gpu_.tdp_w);
    add({"leakage", Part::idle, Supply::voltage}, idle.leakage / gpu_.tdp_w);
    add({"clock_tree", Part::idle, Supply::core}, idle.clock_tree / gpu_.tdp_w);
  }

  void add_input(std::size_t k) {
    const std::string& name = inputs_[k].name;
    const Load& load = load_of(name);
    if (load.kind == InputKind::busy) {
      add({name, load.part, Supply::core, Shape::linear, k}, share_per_busy_term());
    } else if (load.kind == InputKind::unit) {
      add_unit(k, load);
    } else if (load.share > 0) {
      add({name, load.part, Supply::fixed, Shape::linear, k}, load.share);
    }
  }

  void add_unit(std::size_t k, const Load& load) {
    const std::string& name = inputs_[k].name;
    const bool memory = load.part == Part::memory;
    const Supply supply = memory ? Supply::memory : Supply::core;
    double share = memory ? memory_share / memory_counters() : load.share;
    if (name == "fp64_active") share = fp64_share(gpu_);
    const double carried = unseen_share() * unseen_follows_units / count(InputKind::unit);
    add({name, load.part, supply, Shape::linear, k}, share * (1 - saturating_part));
    add({name + ":onset", load.part, supply, Shape::saturating, k},
        share * saturating_part + carried);
    if (memory) {
      add({name + ":controller", load.part, Supply::voltage, Shape::linear, k},
          share * memory_controller_part);
    }
  }

  const Gpu& gpu_;
  std::span<const Input> inputs_;
};

bool same_signal(const Term& a, const Term& b) {
  const auto is_idle = [](const Term& term) {
    return term.shape == Shape::constant ||
           (term.supply == Supply::memory && term.part == Part::idle);
  };
  if (is_idle(a) || is_idle(b)) return is_idle(a) == is_idle(b);
  if (a.shape == Shape::awake || b.shape == Shape::awake) return a.shape == b.shape;
  return a.input == b.input;
}

Matrix prior_covariance(const Equation& equation) {
  const std::vector<Term>& terms = equation.terms();
  Matrix covariance(equation.coefficient_count(), equation.coefficient_count());
  for (std::size_t j = 0; j < terms.size(); ++j) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const bool dynamic = terms[i].part != Part::idle && terms[j].part != Part::idle;
      covariance(i, j) = square(overall_sd) + (dynamic ? square(dynamic_sd) : 0) +
                         (same_signal(terms[i], terms[j]) ? square(counter_sd) : 0);
    }
    covariance(j, j) += square(term_sd);
  }
  for (std::size_t j = terms.size(); j < equation.limit_index(); ++j) {
    for (std::size_t i = terms.size(); i < equation.limit_index(); ++i) {
      const double apart = std::abs(static_cast<double>(i) - static_cast<double>(j));
      covariance(i, j) = square(slope_sd) * std::exp(-apart / slope_memory);
    }
  }
  covariance(equation.limit_index(), equation.limit_index()) = square(limit_sd);
  return covariance;
}

}  // namespace

DatasheetPrior datasheet_prior(const Gpu& gpu, std::span<const ModelInput> inputs, double limit_w) {
  std::vector<Input> scaled;
  for (const ModelInput& input : inputs) scaled.push_back(make_input(gpu, input));
  const BoardPhysics board(completed(gpu));
  TermList list(board, scaled);
  Vector mean = std::move(list.log_watts);
  for (std::size_t k = 0; k < voltage_knots.size(); ++k) {
    const double from = voltage_knots[k];
    const double to = k + 1 < voltage_knots.size() ? voltage_knots[k + 1] : 1;
    const double rise = std::log(board.voltage_squared(to) / board.voltage_squared(from));
    mean.push_back(std::log(rise / (to - from)));
  }
  mean.push_back(std::log(limit_w));
  Equation equation(std::move(scaled), std::move(list.terms));
  Matrix covariance = prior_covariance(equation);
  return {std::move(equation), {std::move(mean), std::move(covariance)}};
}

}  // namespace wattbridge::physical
