#include "wattbridge/energy.hpp"

#include "cli/attribution_options.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/read_options.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "energy/sum.hpp"
#include "formats/table_writer.hpp"

namespace wattbridge::cli {
namespace {

class EnergyCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "energy",
            .summary = "Sum joules and kWh by device, MIG slice, pod, workload or job",
            .details = "It uses the energy counter, then measured power, then a model.",
            .example =
                "wattbridge energy run.csv\n"
                "wattbridge energy http://prometheus:9090 --since 7d --by namespace --price 0.25\n"
                "wattbridge energy logs/ --by job --sacct jobs.txt --idle spread --csv"};
  }

  void declare(Options& options) override {
    options
        .add("--by", by_,
             "host, gpu, device (the default), slice, run, workload, job, namespace, pod, "
             "container or any label; or several, with commas")
        .value_name("LEVEL");
    attribution_.declare(options);
    options.add("--sacct", options_.sacct, "Take jobs from the output of sacct --parsable2")
        .value_name("FILE");
    options
        .add_handler("--max-gap", "A longer step is a gap; by default five times the usual step",
                     [this](const std::string& text) { options_.max_gap_s = parse_duration(text); })
        .value_name("DURATION");
    options.add("--price", options_.price_per_kwh, "The price of a kWh").value_name("NUMBER");
    options.add("--carbon", options_.carbon_g_per_kwh, "Grams of CO2e per kWh")
        .value_name("NUMBER");
    const Option csv = options.flag("--csv", csv_, "Write CSV");
    options.flag("--json", json_, "Write JSON").excludes(csv);
    options.add_output(output_);
    read_.declare(options);
  }

  int run() override {
    complete_options();
    const auto reader = read_.open_inputs(read_.inputs(), reading_for(options_, read_.options()));
    const EnergyReport report = sum_energy(*reader, options_);
    print_notes(reader->notes());
    print_notes(report.notes);
    print_warnings(report.warnings);
    write(report);
    return 0;
  }

 private:
  void complete_options() {
    if (!by_.empty()) options_.by.clear();
    for (const std::string& levels : by_) {
      for (const std::string_view level : split(levels, ',')) options_.by.emplace_back(trim(level));
    }
    validate(options_);
    options_.spread_idle = attribution_.spread_idle();
    options_.gpu = attribution_.gpu();
    options_.models = attribution_.load_models();
  }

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
  AttributionArguments attribution_;
  EnergyOptions options_;
  std::vector<std::string> by_;
  std::string output_ = "-";
  bool csv_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_energy_command() { return std::make_unique<EnergyCommand>(); }

}  // namespace wattbridge::cli
