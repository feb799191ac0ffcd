#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/model_options.hpp"
#include "model/model_report.hpp"

namespace wattbridge::cli {
namespace {

class InspectCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "inspect",
            .summary = "Describe a model",
            .example = "wattbridge inspect a100-model.json"};
  }

  void declare(Options& options) override {
    options.flag("--json", json_, "Print JSON");
    model_.declare(options);
  }

  int run() override {
    const Model model = model_.load();
    print(json_ ? model_report_json(model) : model_report(model));
    return 0;
  }

 private:
  ModelArgument model_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace wattbridge::cli
