#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/prediction_inputs.hpp"
#include "formats/table_writer.hpp"
#include "predict/scenario.hpp"

namespace wattbridge::cli {
namespace {

class PredictCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "predict",
            .summary = "Turn counters into watts",
            .details =
                "Writes CSV with one row for each sample: its identity, predicted_w, the\n"
                "90% interval from low_w to high_w, and flags.",
            .example =
                "wattbridge predict a100-model.json today.csv > watts.csv\n"
                "wattbridge predict a100-model.json today.csv --set sm_clock_mhz=1100 --explain\n"
                "wattbridge predict a100-model.json today.csv --max-power 250"};
  }

  void declare(Options& options) override {
    options.add_output(output_);
    inputs_.declare_model(options);
    options.flag("--explain", options_.explain, "Add idle_w, compute_w, memory_w and transfer_w");
    options.section("What if");
    options.add("--set NAME=VALUE", settings_,
                "Replace an input; the counters follow a new sm_clock_mhz");
    options.add("--max-power WATTS", options_.max_power_w,
                "Predict at the highest SM clock that stays within this, and add sm_clock_mhz");
    options.add("--confidence P", options_.confidence,
                "How probable it must be that a row stays within --max-power (default 0.95)");
    inputs_.declare_samples(options);
  }

  int run() override {
    const auto [model, reader] = inputs_.load();
    for (const std::string& text : settings_) options_.settings.push_back(parse_setting(text));
    Scenario scenario(model, reader->columns(), options_);

    Output output(output_);
    TableWriter writer(output, scenario.output_columns());
    const Progress progress = output_ == "-" ? Progress() : terminal_progress();
    std::size_t rows = 0;
    for (Samples batch; reader->next(batch);) {
      scenario.run(batch);
      writer.write(batch);
      output.flush();
      if (progress) progress("Rows predicted", rows += batch.size(), 0);
    }
    output.commit();
    print_notes(reader->notes());
    print_warnings(scenario.warnings());
    return 0;
  }

 private:
  PredictionArguments inputs_;
  std::vector<std::string> settings_;
  ScenarioOptions options_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace wattbridge::cli
