#pragma once

#include "core/text.hpp"
#include "fakes/simulated_load.hpp"
#include "measure/load_runner.hpp"
#include "measure/plan.hpp"
#include "sim/board.hpp"
#include "sim/suite.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::test {

inline Plan stress_plan(const Sweep& sweep = {}, const std::vector<unsigned>& clocks_mhz = {}) {
  const std::string list = stress::workloads_csv();
  const std::vector<std::string_view> lines = split(list, '\n');
  return make_plan({lines.begin(), lines.end()}, sweep, clocks_mhz);
}

inline Samples simulated_row(const sim::SimulatedBoard& board, const sim::Kernel& kernel,
                             unsigned mhz = 0) {
  const sim::BoardState state =
      board.run(kernel, {.clock_mhz = mhz != 0 ? std::optional<double>(mhz) : std::nullopt});
  Samples row(1);
  sim::write_counters(state.counters, row, 0);
  row.add_numbers("int_active")[0] = state.counters.int_active;
  row.add_numbers(column::power)[0] = state.watts;
  row.add_text(column::gpu).fill(board.gpu().name);
  return row;
}

/// The simulator's applications at two sizes. Calibration runs none of them.
inline Samples unseen_workloads(const Gpu& gpu, unsigned mhz = 0) {
  const sim::SimulatedBoard board(gpu);
  Samples rows;
  for (const sim::Program& program : sim::applications()) {
    for (const double size : {0.3, 1.0}) {
      rows.append(simulated_row(board, sim::fitted(program.kernel, gpu, size), mhz));
    }
  }
  return rows;
}

/// Measures in no time, and is stopped after a number of runs.
class SimulatedRunner : public LoadRunner {
 public:
  SimulatedRunner(const Gpu& gpu, std::size_t runs) : board_(gpu), left_(runs) {}

  RunResult measure(const Run& run) override {
    if (left_ == 0) return {};
    --left_;
    const sim::Kernel kernel = run.parts.empty()
                                   ? sim::Kernel()
                                   : fake::kernel_of(stress::parse_options(run.stress_arguments()));
    return {.outcome = RunResult::Outcome::measured,
            .row = simulated_row(board_, kernel, run.clock_mhz)};
  }

 private:
  sim::SimulatedBoard board_;
  std::size_t left_;
};

}  // namespace wattbridge::test
