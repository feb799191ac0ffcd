#include "wattbridge/forecast.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/model_options.hpp"
#include "cli/quantities.hpp"
#include "cli/read_options.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "forecast/read_parts.hpp"
#include "formats/table_writer.hpp"
#include "report/forecast_page.hpp"
#include "wattbridge/identify_gpu.hpp"

namespace wattbridge::cli {
namespace {

class ForecastCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "forecast",
            .summary = "Forecast a job's power, time and energy on another GPU, clock or limit",
            .details =
                "Each --to, or else the job's own part, is crossed with each number of boards,\n"
                "clock and limit. With none of these, a few limits and clocks are tried.",
            .example =
                "wattbridge forecast train.csv --max-slowdown 5\n"
                "wattbridge forecast train.csv --to l40s --to h100-sxm5 --runs measured/\n"
                "wattbridge forecast train.csv --power-limit 200,250,300 --budget 20kW"};
  }

  void declare(Options& options) override {
    options.add("--gpu GPU", gpu_,
                "The part, for rows with no name or one that the catalogue lacks");
    options.add("--model MODEL", models_, "A fitted model, whose power the forecast follows");
    options.add("--runs SAMPLES", runs_, "Measured runs of any workloads, to learn from");
    const Option csv = options.flag("--csv", csv_, "Write CSV");
    options.flag("--json", json_, "Write JSON").excludes(csv);
    options.add_output("--report", report_, "Also write an HTML page with a chart for each job");
    options.section("Scenarios");
    options.add("--to GPU", to_, "Another part; may be repeated");
    options.add("--boards N", boards_, "Numbers of boards to spread the job over, with commas");
    options.add("--sm-clock MHZ", clocks_, "SM clocks, with commas");
    options.add("--power-limit WATTS", limits_, "Power limits, with commas");
    options.section("Choosing one");
    add_quantity(options, "--max-slowdown PERCENT", options_.max_slowdown_percent, Unit::percent,
                 "How much longer the recommended one may take (default 10)");
    options.add("--price NUMBER", options_.price_per_kwh, "The price of a kWh");
    options.add("--gpu-hour-price PRICE", hour_prices_,
                "The price of a GPU-hour, or GPU=PRICE for one part; may be repeated");
    add_quantity(options, "--budget WATTS", options_.budget_w, Unit::watts,
                 "Say how many boards fit in this much power, such as 20kW");
    options.add("--overhead-w WATTS", options_.overhead_w, "What the host adds for each board");
    read_.declare(options);
  }

  int run() override {
    complete_options();
    std::vector<std::string> extra_columns;
    for (const Model& model : options_.models) {
      std::ranges::copy(model.extra_columns(), std::back_inserter(extra_columns));
    }
    ReadOptions reading = read_.options(extra_columns);
    if (options_.gpu) reading.gpu = options_.gpu->name;
    const auto reader = read_.open_inputs(read_.inputs(), reading);
    const Samples log =
        gpu_ ? collect(*reader) : forecasting::collect_with_parts(*reader, options_);
    print_notes(reader->notes());
    if (!runs_.empty()) {
      // The flags for reading describe the log, which need not be of the runs' format.
      const auto runs = read_.open_inputs(runs_, {});
      options_.runs = forecasting::collect_with_parts(*runs, options_);
      print_notes(runs->notes());
    }
    const Forecast result = forecast(log, options_);
    if (!report_.empty()) write_file(report_, report::forecast_page(result));
    Output output("-");
    if (csv_) {
      TableWriter(output, result.columns()).write(result.table());
    } else {
      output.write(json_ ? result.json() : result.report());
    }
    output.commit();
    print_notes(result.notes);
    print_warnings(result.warnings);
    return 0;
  }

 private:
  void complete_options() {
    if (report_ == "-")
      throw UsageError("--report needs a file, since the table goes to standard output");
    options_.sm_clocks_mhz = parse_quantities("--sm-clock", clocks_, Unit::megahertz);
    options_.power_limits_w = parse_quantities("--power-limit", limits_, Unit::watts);
    for (const std::string& list : boards_) {
      for (const std::string_view text : split(list, ',')) {
        std::uint64_t count = 0;
        parse_value("--boards", std::string(trim(text)), count);
        options_.boards.push_back(count);
      }
    }
    options_.price_per_gpu_hour = parse_gpu_hour_prices(hour_prices_);
    validate(options_);
    if (gpu_) options_.gpu = named_gpu(*gpu_);
    for (const std::string& name : to_) options_.to.push_back(named_gpu(name));
    options_.models = load_models(models_);
  }

  ReadArguments read_;
  ForecastOptions options_;
  std::optional<std::string> gpu_;
  std::vector<std::string> models_;
  std::vector<std::string> runs_;
  std::vector<std::string> to_;
  std::vector<std::string> boards_;
  std::vector<std::string> clocks_;
  std::vector<std::string> limits_;
  std::vector<std::string> hour_prices_;
  std::string report_;
  bool csv_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_forecast_command() { return std::make_unique<ForecastCommand>(); }

}  // namespace wattbridge::cli
