#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/fit_options.hpp"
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
                "peak, and the five descriptors. Bring the result back with\n"
                "`train --base-model`, or its predictions with `adapt --base-column`.",
            .example = "wattbridge encode v100.csv --gpu v100-pcie -o encoded.csv"};
  }

  void declare(Options& options) override {
    options.add_output(output_);
    fit_.declare(options);
  }

  int run() override {
    const FitInputs inputs = fit_.load();
    const Encoded encoded = encode(inputs.samples, inputs.gpu, inputs.options);
    write_table(output_, encoded.table);
    print_notes(encoded.notes);
    return 0;
  }

 private:
  FitArguments fit_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_encode_command() { return std::make_unique<EncodeCommand>(); }

}  // namespace wattbridge::cli
