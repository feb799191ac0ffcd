#include <filesystem>

#include "cli/attribution_options.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/source_options.hpp"
#include "core/duration.hpp"
#include "serve/daemon.hpp"

namespace wattbridge::cli {
namespace {

void add_duration(Options& options, const std::string& name, double& seconds,
                  const std::string& help) {
  options.add_handler(name + " DURATION", help + "; " + format_duration(seconds) + " by default",
                      [&seconds](const std::string& text) { seconds = parse_duration(text); });
}

class ServeCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "serve",
            .summary = "Serve watts and joules per pod, job and MIG slice to Prometheus",
            .details =
                "Routes: /metrics, /healthz, /readyz, /v1/models/UUID, and POST /v1/predict and\n"
                "/v1/forecast.\n"
                "Where a GPU has a power sensor, its model is recalibrated while it runs.",
            .example =
                "wattbridge serve\n"
                "wattbridge serve --exporter http://127.0.0.1:9400/metrics --state state/\n"
                "wattbridge serve --source none --model a100.json"};
  }

  void declare(Options& options) override {
    options.add("--exporter URL", options_.exporter_url,
                "A dcgm-exporter; by default the local GPUs");
    options
        .add_handler("--source", "The feed of local counters, or none to only answer requests",
                     [this](const std::string& name) {
                       options_.watch = name != "none";
                       if (options_.watch) options_.source = source_kind(name);
                     })
        .choices({"best", "nvml", "dcgm", "sysfs", "none"});
    options.add("--keep LABEL", options_.labels, "Also serve this exporter label");
    options.add_handler(
        "--listen HOST:PORT", "Where to serve; 127.0.0.1:9410 by default",
        [this](const std::string& text) { options_.listen = serve::parse_address(text); });
    options
        .add_output("--state", options_.fleet.state_folder,
                    "Keep totals and models here over restarts")
        .value_name("DIR");
    attribution_.declare(options);
    options.flag("--no-recalibrate", frozen_, "Serve the given models, or the prior, as they are");
    add_duration(options, "--interval", options_.interval_s, "The time between polls");
    add_duration(options, "--timeout", options_.timeout_s, "The time that a scrape may take");
    add_duration(options, "--stale-after", options_.fleet.rules.stale_after_s,
                 "How long the energy of a pod or GPU that has left stays listed once scraped");
  }

  std::vector<Destination> destinations(const std::string& path) override {
    std::vector<Destination> models;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(path + "/models", absent)) {
      models.push_back({entry.path()});
    }
    return models;
  }

  int run() override {
    serve::FleetOptions& fleet = options_.fleet;
    fleet.models = attribution_.load_models();
    fleet.gpu = attribution_.gpu();
    fleet.rules.spread_idle = attribution_.spread_idle();
    fleet.recalibrate = !frozen_;
    fleet.log = [](const std::string& line) { print_to_stderr(line + "\n"); };
    serve::run_daemon(options_);
    return 0;
  }

 private:
  AttributionArguments attribution_;
  serve::DaemonOptions options_;
  bool frozen_ = false;
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace wattbridge::cli
