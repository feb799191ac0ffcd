#include "wattbridge/evaluate.hpp"

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/prediction_inputs.hpp"
#include "io/output.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/report.hpp"

namespace wattbridge::cli {
namespace {

class EvaluateCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "evaluate",
            .summary = "Compare a model's predictions with measured power",
            .details = "For a fair figure, use workloads that the model was not fitted on.",
            .example =
                "wattbridge evaluate a100-model.json held-out.csv\n"
                "wattbridge evaluate a100-model.json run.dmon --report run.html"};
  }

  void declare(Options& options) override {
    options.flag("--json", json_, "Print JSON");
    options.add_output("--report", report_,
                       "Also write an HTML report, for which the samples are held in memory");
    inputs_.declare_model(options);
    inputs_.declare_samples(options);
  }

  int run() override {
    if (report_ == "-")
      throw UsageError("--report needs a file, since the figures go to standard output");
    const auto [model, reader] = inputs_.load();
    const Evaluation evaluation =
        report_.empty() ? evaluate(model, *reader) : evaluate_with_report(model, collect(*reader));
    print(json_ ? evaluation.json() : evaluation.report());
    print_notes(reader->notes());
    print_warnings(evaluation.warnings);
    return 0;
  }

 private:
  Evaluation evaluate_with_report(const Model& model, const Samples& samples) const {
    write_file(report_, html_report(model, samples));
    return evaluate(model, samples);
  }

  PredictionArguments inputs_;
  std::string report_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_evaluate_command() { return std::make_unique<EvaluateCommand>(); }

}  // namespace wattbridge::cli
