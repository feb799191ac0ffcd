#include "wattbridge/evaluate.hpp"

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/model_options.hpp"
#include "cli/read_options.hpp"

namespace wattbridge::cli {
namespace {

class EvaluateCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "evaluate",
            .summary = "Compare a model's predictions with measured power",
            .details = "For a fair figure, use workloads that the model was not fitted on.",
            .example = "wattbridge evaluate a100-model.json held-out.csv"};
  }

  void declare(Options& options) override {
    options.flag("--json", json_, "Print JSON");
    model_.declare(options);
    read_.declare(options);
  }

  int run() override {
    const Model model = model_.load();
    const auto reader = read_.open(model.extra_columns());
    const Evaluation evaluation = evaluate(model, *reader);
    print(json_ ? evaluation.json() : evaluation.report());
    print_notes(reader->notes());
    print_warnings(evaluation.warnings);
    return 0;
  }

 private:
  ModelArgument model_;
  ReadArguments read_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() { return std::make_unique<EvaluateCommand>(); }

}  // namespace wattbridge::cli
