#include "wattbridge/energy.hpp"

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/energy_options.hpp"
#include "cli/read_options.hpp"
#include "energy/sum.hpp"
#include "formats/table_writer.hpp"

namespace wattbridge::cli {
namespace {

void prepend(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.begin(), more.begin(), more.end());
}

class EnergyCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "energy",
            .summary = "Sum joules and kWh by device, MIG slice, pod, workload or job",
            .details = "It uses the energy counter, then measured power, then a model.",
            .example =
                "wattbridge energy run.csv\n"
                "wattbridge energy http://prometheus:9090 --since 7d --by namespace --price 0.25\n"
                "wattbridge energy http://prometheus:9090 --since 1d --by model --per tokens\n"
                "wattbridge energy logs/ --by job --sacct jobs.txt --csv"};
  }

  void declare(Options& options) override {
    arguments_.declare(options, options_, "device, or job with --sacct");
    const Option csv = options.flag("--csv", csv_, "Write CSV");
    options.flag("--json", json_, "Write JSON").excludes(csv);
    options.flag("--verbose", verbose_, "Also say how the input was read, and what time it covers");
    options.add_output(output_);
    read_.declare(options);
  }

  int run() override {
    arguments_.complete(options_);
    const auto reader = read_.open_inputs(
        read_.inputs(), reading_for(options_, EnergyArguments::reading(read_, options_)));
    EnergyReport report = sum_energy(*reader, options_);
    prepend(report.notes, reader->notes());
    prepend(report.routine_notes, reader->routine_notes());
    print_notes(report.notes, verbose_ ? std::span<const std::string>() : report.routine_notes);
    print_warnings(report.warnings);
    write(report);
    return 0;
  }

 private:
  void write(const EnergyReport& report) const {
    Output output(output_);
    if (csv_) {
      TableWriter(output, report.columns).write(report.table);
    } else {
      output.write(json_ ? report.json() : report.report());
    }
    output.commit();
  }

  ReadArguments read_;
  EnergyArguments arguments_;
  EnergyOptions options_;
  std::string output_ = "-";
  bool csv_ = false;
  bool json_ = false;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Command> make_energy_command() { return std::make_unique<EnergyCommand>(); }

}  // namespace wattbridge::cli
