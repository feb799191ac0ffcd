#include "wattbridge/export.hpp"

#include "cli/command.hpp"
#include "cli/model_options.hpp"
#include "export/exported_file.hpp"

namespace wattbridge::cli {
namespace {

class ExportCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "export",
            .summary = "Write a model as one C file, to predict without wattbridge",
            .details =
                "The file is C99, needs only libm and allocates nothing. PREFIX_predict gives\n"
                "a row's watts, its 90% interval and its flags. The top of the file lists the\n"
                "inputs and their units. From a model folder it has a head for each board,\n"
                "for PREFIX_find_head and PREFIX_predict_board.",
            .example = "wattbridge export a100-model.json -o a100.c --name a100"};
  }

  void declare(Options& options) override {
    model_.declare(options);
    options.add_output(output_, export_.overwrite, "The C file to write").value_name("FILE.c");
    options.add("--name PREFIX", export_.name, "What its names start with (default wattbridge)");
  }

  std::vector<Destination> destinations(const std::string& path) override {
    return {export_destination(path)};
  }

  int run() override {
    export_model(model_.load(), output_, export_);
    return 0;
  }

 private:
  ModelArgument model_;
  ExportOptions export_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace wattbridge::cli
