#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/fit_options.hpp"
#include "cli/model_options.hpp"
#include "formats/table_writer.hpp"

namespace wattbridge::cli {
namespace {

class EncodeCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "encode",
            .summary = "Write the gated method's inputs, to fit a base of your own",
            .details =
                "Every column but workload and power_w is an input: each counter over its\n"
                "usual maximum, and the five descriptors. Bring the result back with\n"
                "`train --base-model`, or its predictions with `adapt --base-column`.\n"
                "The descriptors are constant on one GPU, so give them only to trees, or to a\n"
                "base that is fitted on several.",
            .example =
                "wattbridge encode v100.csv --gpu v100-pcie -o encoded.csv\n"
                "wattbridge encode today.csv --model v100-model.json"};
  }

  void declare(Options& options) override {
    options.add_output(output_);
    options.add("--model MODEL", model_, "Encode every row with this model's usual maxima");
    declare_load_options(options, load_);
    fit_.declare(options);
  }

  int run() override {
    const Encoded encoded = model_ ? by_model() : by_samples();
    write_table(output_, encoded.table);
    print_notes(encoded.notes);
    return 0;
  }

 private:
  Encoded by_model() const {
    const Model model = load_model(*model_, load_);
    return encode(fit_.load_for(model), model);
  }

  Encoded by_samples() const {
    const FitInputs inputs = fit_.load();
    return encode(inputs.samples, inputs.gpu, inputs.options);
  }

  FitArguments fit_;
  std::optional<std::string> model_;
  LoadOptions load_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_encode_command() { return std::make_unique<EncodeCommand>(); }

}  // namespace wattbridge::cli
