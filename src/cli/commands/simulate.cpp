#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "core/text.hpp"
#include "sim/dataset.hpp"
#include "wattbridge/identify_gpu.hpp"

namespace wattbridge::cli {
namespace {

class SimulateCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "simulate",
            .summary = "Write simulated samples, to try the tool with no GPU",
            .details =
                "For each GPU it writes 42 kernels over sizes and clocks (ID.csv), a stress run\n"
                "(calibration/ID.csv) and a ten-minute log (logs/ID.csv). The data is invented,\n"
                "and says nothing about any real GPU.",
            .example =
                "wattbridge simulate -o sim\n"
                "wattbridge simulate --gpu h100-sxm5 --gpu l4 --samples 500 -o sim"};
  }

  void declare(Options& options) override {
    options.add_output(folder_, overwrite_, "The folder to write to").value_name("DIR");
    options.add("--gpu GPU", gpus_, "A catalogue name or a JSON file (default: the paper's four)");
    options.add("--samples N", dataset_.rows, "Samples for each GPU (default 6000)");
    options.add("--seed N", dataset_.seed, "The same seed gives the same files (default 0)");
  }

  /// The GPUs are loaded here, since they name the files.
  std::vector<Destination> destinations(const std::string& path) override {
    for (const std::string& name : gpus_) dataset_.gpus.push_back(named_gpu(name));
    return sim::dataset_files(path, dataset_);
  }

  int run() override {
    const std::vector<std::string> sweeps = sim::write_dataset(folder_, dataset_);
    print_to_stderr(fmt::format("Wrote {} to {}{}\n", count_of(dataset_.rows, "simulated sample"),
                                sweeps.size() > 1 ? "each of " : "", printable(join(sweeps))));
    return 0;
  }

 private:
  std::string folder_;
  std::vector<std::string> gpus_;
  sim::DatasetOptions dataset_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> make_simulate_command() { return std::make_unique<SimulateCommand>(); }

}  // namespace wattbridge::cli
