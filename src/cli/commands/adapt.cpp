#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/fit_options.hpp"
#include "cli/model_options.hpp"
#include "io/output.hpp"
#include "model/model_folder.hpp"
#include "model/model_text.hpp"
#include "wattbridge/per_device.hpp"

namespace wattbridge::cli {
namespace {

class AdaptCommand : public Command {
 public:
  CommandHelp help() const override {
    return {
        .name = "adapt",
        .summary = "Fit a model for a new GPU from a few power measurements (labels)",
        .details =
            "Give every row that you have: those with no power_w still show the counters' range.\n"
            "With no --from it starts from the built-in prior, and with no label at all it\n"
            "gives a model of the datasheet, with wide intervals.",
        .example =
            "wattbridge adapt a100.csv --gpu a100-sxm4-80gb --from v100-model.json "
            "-o a100-model.json\n"
            "wattbridge adapt logs/ --per-device -o h100-fleet/"};
  }

  void declare(Options& options) override {
    options.add_output(output_, save_.overwrite, "Where to write the model").value_name("PATH");
    options.flag("--per-device", per_device_,
                 "Write a folder, with the part's model and a head for each board");
    sources_.declare(options);
    fit_.declare_method(options);
    GatedOptions& gated = fit_.options().gated;
    options.add("--base-column NAME", gated.base_column,
                "Take in this column of your own predictions, as far as the labels support it");
    options.section("For the gated method");
    options.flag("--scale-base", gated.scale_base, "Scale the base by the ratio of the TDPs");
    options.add("--lambda X", gated.lambda, "The weight of the L2 term (default: by validation)");
    options.flag("--head-only", save_.head_only, "Name the base by its hash instead of copying it");
    fit_.declare(options);
  }

  std::vector<Destination> destinations(const std::string& path) override {
    if (per_device_) return model_folder_files(path);
    return {model_destination(path)};
  }

  // A head would replace its own base, and one file would spoil the folder that it is part of.
  bool updates(std::string_view option) const override {
    return option == "--from" && !save_.head_only && (per_device_ || !sources_.any_folder());
  }

  int run() override {
    if (!per_device_) check_writable(output_);
    const std::vector<Model> sources = sources_.load();
    const FitInputs inputs = fit_.load();
    const Fit fit = per_device_
                        ? adapt_per_device(sources, inputs.samples, inputs.gpu, inputs.options)
                        : adapt(sources, inputs.samples, inputs.gpu, inputs.options);
    save_model(fit.model, output_, save_);
    print_to_stderr(fit.summary.report() + "\n");
    return 0;
  }

 private:
  FitArguments fit_;
  SourceArguments sources_;
  SaveOptions save_;
  std::string output_;
  bool per_device_ = false;
};

}  // namespace

std::unique_ptr<Command> make_adapt_command() { return std::make_unique<AdaptCommand>(); }

}  // namespace wattbridge::cli
