#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/fit_options.hpp"
#include "model/model_text.hpp"

namespace wattbridge::cli {
namespace {

class TrainCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "train",
            .summary = "Fit a model on a GPU that has many power measurements (labels)",
            .details = "The model predicts for that GPU, and is a source for `adapt`.",
            .example =
                "wattbridge train v100.csv --gpu v100-pcie -o v100-model.json\n"
                "wattbridge train v100.csv --method gated --base mlp -o v100-gated.json"};
  }

  void declare(Options& options) override {
    options.add_output(output_, save_.overwrite, "Where to write the model");
    fit_.declare_method(options);
    options.section("For the gated method");
    GatedOptions& gated = fit_.options().gated;
    const auto choose_base = [&gated](const std::string& kind) {
      gated.base = kind == "mlp" ? BaseKind::mlp : BaseKind::trees;
    };
    const Option base = options.add_handler("--base", "The regressor (default trees)", choose_base)
                            .choices({"trees", "mlp"});
    options.add("--base-model FILE", gated.base_model, "Your own XGBoost JSON model; see `encode`")
        .excludes(base);
    fit_.declare(options);
  }

  std::vector<Destination> destinations(const std::string& path) override {
    return {model_destination(path)};
  }

  int run() override {
    const FitInputs inputs = fit_.load();
    const Fit fit = train(inputs.samples, inputs.gpu, inputs.options);
    save_model(fit.model, output_, save_);
    print_to_stderr(fit.summary.report() + "\n");
    return 0;
  }

 private:
  FitArguments fit_;
  SaveOptions save_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace wattbridge::cli
