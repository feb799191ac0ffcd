#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/fit_options.hpp"
#include "cli/model_options.hpp"
#include "model/model_text.hpp"

namespace wattbridge::cli {
namespace {

class AdaptCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "adapt",
            .summary = "Fit a model for a new GPU from a few labels",
            .details =
                "Give every row that you have: those with no power_w still set the peaks.\n"
                "With no --from it starts from the built-in prior, and with no label at all it\n"
                "gives a model of the datasheet, with wide intervals.",
            .example =
                "wattbridge adapt a100.csv --gpu a100-sxm4-80gb --from v100-model.json "
                "-o a100-model.json"};
  }

  void declare(Options& options) override {
    options.add_output(output_, save_.overwrite, "Where to write the model");
    sources_.declare(options);
    fit_.declare_method(options);
    options.section("For the gated method");
    GatedOptions& gated = fit_.options().gated;
    options.flag("--scale-base", gated.scale_base, "Scale the base by the ratio of the TDPs");
    options.add("--lambda X", gated.lambda, "The weight of the L2 term (default: by validation)");
    options.add("--base-column NAME", gated.base_column,
                "Correct this column of your own predictions");
    options.flag("--head-only", save_.head_only, "Name the base by its hash instead of copying it");
    fit_.declare(options);
  }

  std::vector<Destination> destinations(const std::string& path) override {
    return {model_destination(path)};
  }

  // A head would replace its own base.
  bool updates(std::string_view option) const override {
    return option == "--from" && !save_.head_only;
  }

  int run() override {
    const std::vector<Model> sources = sources_.load();
    const FitInputs inputs = fit_.load();
    const Fit fit = adapt(sources, inputs.samples, inputs.gpu, inputs.options);
    save_model(fit.model, output_, save_);
    print_to_stderr(fit.summary.report() + "\n");
    return 0;
  }

 private:
  FitArguments fit_;
  SourceArguments sources_;
  SaveOptions save_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_adapt_command() { return std::make_unique<AdaptCommand>(); }

}  // namespace wattbridge::cli
