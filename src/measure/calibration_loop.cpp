#include "measure/calibration_loop.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "measure/choice.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

using Outcome = RunResult::Outcome;

constexpr std::size_t fewest_runs = 3;
constexpr int most_failures_in_a_row = 3;

class CalibrationLoop {
 public:
  CalibrationLoop(const Plan& plan, LoadRunner& runner, CalibrationFolder& folder, const Gpu& gpu,
                  const LoopOptions& options)
      : plan_(plan), runner_(runner), folder_(folder), gpu_(gpu), options_(options) {
    for (std::size_t row = 0; row < samples().size(); ++row) {
      tried_.emplace(samples().text_at(column::workload, row));
    }
  }

  LoopResult run() {
    if (!samples().empty()) {
      options_.log.note(fmt::format("going on from the {} in {}", count_of(samples().size(), "run"),
                                    folder_.samples_path()));
    }
    Ending ending = Ending::stopped;
    try {
      ending = measure_all();
    } catch (const Error&) {
      salvage();
      throw;
    }
    FitSummary summary = refit().summary;
    if (const std::size_t left = untried(plan_.survey).size(); left > 0) {
      summary.warnings.push_back(fmt::format(
          "the survey has {} to go, so some kinds of work are unmeasured: run this again to go on",
          count_of(left, "run")));
    }
    return {ending, summary};
  }

 private:
  const Samples& samples() const { return folder_.samples(); }

  std::vector<Run> untried(std::vector<Run> runs) const {
    std::erase_if(runs, [&](const Run& run) { return tried_.contains(run.name()); });
    return runs;
  }

  Ending measure_all() {
    for (const Run& run : untried(plan_.survey)) {
      if (!measure(run, "")) return Ending::stopped;
    }
    for (;;) {
      const Model& model = refit().model;
      const std::optional<Validation>& validation = model.info().validation;
      if (validation && options_.error_percent &&
          validation->mape_percent <= *options_.error_percent) {
        return Ending::accurate;
      }
      const std::vector<Run> runs = untried(plan_.candidates);
      const std::optional<std::size_t> choice = most_informative(runs, samples(), model);
      if (!choice) return Ending::exhausted;
      const std::string remark =
          validation ? fmt::format("   error so far {:.1f}%", validation->mape_percent) : "";
      if (!measure(runs[*choice], remark)) return Ending::stopped;
    }
  }

  /// False if the runner was stopped first.
  bool measure(const Run& run, const std::string& remark) {
    RunResult measurement = runner_.measure(run);
    if (measurement.outcome == Outcome::stopped) return false;
    const std::string name = run.name();
    tried_.insert(name);
    if (measurement.outcome == Outcome::measured) {
      failures_ = 0;
      keep(measurement.row, name, remark);
      return true;
    }
    const std::string message = fmt::format("skipped {}: {}", printable(name), measurement.reason);
    if (measurement.outcome == Outcome::unsupported) {
      options_.log.note(message);
      return true;
    }
    // A user's own command may be wrong at every size, and that says nothing of the GPU.
    if (!run.is_outside() && ++failures_ == most_failures_in_a_row) {
      throw Error(fmt::format("{} runs in a row failed, the last because {}", failures_,
                              measurement.reason),
                  "See what wattbridge-stress --check says");
    }
    options_.log.warning(message);
    return true;
  }

  void keep(Samples& row, const std::string& name, const std::string& remark) {
    const std::string number = std::to_string(samples().size() + 1);
    row.add_text(column::workload).fill(name);
    row.add_text(column::run).fill(number);
    folder_.add(row);
    fit_.reset();
    options_.log.progress(fmt::format("{:>3}  {:36} {:6.1f} W{}", number, printable(name),
                                      row.number_at(column::power, 0), remark));
  }

  const Fit& refit() {
    if (fit_) return *fit_;
    if (samples().size() < fewest_runs) {
      throw Error(fmt::format("stopped after {}, which is too few for a model",
                              count_of(samples().size(), "run")),
                  "Run this again with the same folder to go on");
    }
    // In runs this short, these two say more about the stress program than about power.
    FitOptions options{.seed = options_.seed, .without = {"gpu_temp_c", "fb_used_mib"}};
    options.peaks = measure_peaks(samples(), options);
    fit_ = adapt(std::span<const Model>(), samples(), gpu_, options);
    save_model(fit_->model, folder_.model_path(), {.overwrite = true});  // The folder checked.
    return *fit_;
  }

  /// The error that ended the calibration matters more than one from here.
  void salvage() {
    if (samples().size() < fewest_runs) return;
    try {
      refit();
      options_.log.note(fmt::format("{} has the model of the {} so far", folder_.model_path(),
                                    count_of(samples().size(), "run")));
    } catch (const Error& error) {
      options_.log.warning(fmt::format("no model was written: {}", error.cause()));
    }
  }

  const Plan& plan_;
  LoadRunner& runner_;
  CalibrationFolder& folder_;
  const Gpu& gpu_;
  const LoopOptions& options_;
  std::set<std::string> tried_;
  std::optional<Fit> fit_;
  int failures_ = 0;
};

}  // namespace

LoopResult run_calibration_loop(const Plan& plan, LoadRunner& runner, CalibrationFolder& folder,
                                const Gpu& gpu, const LoopOptions& options) {
  return CalibrationLoop(plan, runner, folder, gpu, options).run();
}

}  // namespace wattbridge
