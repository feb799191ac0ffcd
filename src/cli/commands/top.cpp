#include "top/top.hpp"

#include "cli/attribution_options.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/source_options.hpp"
#include "core/text.hpp"
#include "top/layout.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::cli {
namespace {

class TopCommand : public Command {
 public:
  CommandHelp help() const override {
    return {
        .name = "top",
        .summary = "Watch the watts of each GPU, slice, process and pod",
        .details = "q quits, and the arrow keys scroll. With no terminal it acts as with --once.",
        .example =
            "wattbridge top\n"
            "wattbridge top --exporter http://node1:9400 --exporter http://node2:9400"};
  }

  void declare(Options& options) override {
    options.add("--exporter URL", top_.exporters,
                "A dcgm-exporter; may be repeated. By default the local GPUs");
    options
        .add_handler("--source", "The feed of local counters [best]",
                     [this](const std::string& name) { top_.source = source_kind(name); })
        .choices({"best", "nvml", "dcgm", "sysfs"});
    const Option once = options.flag("--once", top_.once, "Print one table, and end");
    options.flag("--json", json_, "Print it as JSON").needs(once);
    add_seconds(options, "--interval", top_.interval, "The time between samples [1s]");
    attribution_.declare(options);
  }

  int run() override {
    top_.models = attribution_.load_models();
    top_.gpu = attribution_.gpu();
    top_.spread_idle = attribution_.spread_idle();
    const std::optional<top::View> view = top::run_top(top_);
    if (!view) return 0;
    if (!view->boards.empty()) print(json_ ? top::json_text(*view) : top::plain_table(*view));
    print_warnings(view->notes);
    if (!view->faults.empty()) throw Error(join(view->faults, "; "));
    return 0;
  }

 private:
  top::TopOptions top_;
  AttributionArguments attribution_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_top_command() { return std::make_unique<TopCommand>(); }

}  // namespace wattbridge::cli
