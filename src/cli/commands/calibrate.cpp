#include "measure/calibrate.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/source_options.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/identify_gpu.hpp"

namespace wattbridge::cli {
namespace {

double parse_percent(std::string text) {
  double percent = 0;
  if (text.ends_with('%')) text.pop_back();
  parse_value("--error", text, percent);
  if (percent <= 0) throw UsageError("--error must be a percentage above 0, such as 5%");
  return percent;
}

std::vector<unsigned> parse_clocks(const std::string& text) {
  std::vector<unsigned> clocks;
  for (const std::string_view item : split(text, ',')) {
    std::uint64_t mhz = 0;
    parse_value("--clocks", std::string(item), mhz);
    if (mhz < 100 || mhz > 10'000) throw UsageError("--clocks takes MHz, such as 900,1200");
    clocks.push_back(static_cast<unsigned>(mhz));
  }
  return clocks;
}

class CalibrateCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "calibrate",
            .summary = "Measure a GPU of this node and write its model",
            .details =
                "It writes samples.csv and model.json. Ctrl-C or SIGTERM gives the best model so\n"
                "far, and the same command goes on from there.",
            .example =
                "wattbridge calibrate -o h100\n"
                "sudo wattbridge calibrate -o h100 --time 20m --clocks 900,1200,1500"};
  }

  void declare(Options& options) override {
    options.add_output(options_.folder, options_.overwrite, "The folder to work in")
        .value_name("DIR");
    add_seconds(options, "--time", options_.time, "Stop after this long [10m]");
    options.add_handler(
        "--error PERCENT", "Stop once the cross-validated error is this low",
        [this](const std::string& text) { options_.loop.error_percent = parse_percent(text); });
    options.add("--sweep FILE", options_.sweep_file, "Measure these outside commands too");
    options.add_handler(
        "--clocks MHZ,...", "Also lock the SM clock to these; needs root",
        [this](const std::string& text) { options_.clocks_mhz = parse_clocks(text); });
    options.add("--gpu GPU", gpu_, "The part, if the driver's name is not enough");
    options.add("--seed N", options_.loop.seed, "The seed of each fit [0]");
    options.section("Each run");
    add_seconds(options, "--settle", options_.timing.settle,
                "Time for the sensors to catch up [1.5s]");
    add_seconds(options, "--hold", options_.timing.hold, "Time to measure [3s]");
    options.add("--stress PATH", options_.stress_program, "The wattbridge-stress to run");
    declare_source(options, options_.source, "The device to measure [the first idle one]");
  }

  std::vector<Destination> destinations(const std::string& path) override {
    return CalibrationFolder::files(path);
  }

  int run() override {
    if (gpu_) options_.gpu = named_gpu(*gpu_);
    options_.loop.log = {
        .progress = [](const std::string& line) { print_to_stderr(line + "\n"); },
        .note = [](const std::string& line) { print_notes(std::array{line}); },
        .warning = [](const std::string& line) { print_warnings(std::array{line}); }};
    const Calibration result = calibrate(options_);
    print_to_stderr(fmt::format("{}\n{}\nwrote {} and {}\n", result.ending, result.summary.report(),
                                result.model_path, result.samples_path));
    return 0;
  }

 private:
  CalibrateOptions options_;
  std::optional<std::string> gpu_;
};

}  // namespace

std::unique_ptr<Command> make_calibrate_command() { return std::make_unique<CalibrateCommand>(); }

}  // namespace wattbridge::cli
