#include <filesystem>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/model_options.hpp"
#include "cli/read_options.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"
#include "model/model_folder.hpp"
#include "model/model_report.hpp"
#include "read/log_report.hpp"

namespace wattbridge::cli {
namespace {

/// A model is JSON, which no log is. A pipe can be read only once, so it is taken for a log.
bool is_model(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return is_model_folder(path);
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(256, ' ');
  file_bytes(path)->read(start);
  return path.ends_with(".json") || trim(start).starts_with('{');
}

class InspectCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "inspect",
            .summary = "Describe a log or a model",
            .details =
                "For a log: its format, GPUs, interval, the counters found and missing, the\n"
                "columns ignored, and what to turn on for a better model.",
            .example = "wattbridge inspect dmon.txt\nwattbridge inspect a100-model.json"};
  }

  void declare(Options& options) override {
    options.add("INPUT", inputs_, "A model, or logs: files, folders, or - for standard input")
        .required();
    options.flag("--json", json_, "Print JSON");
    declare_load_options(options, load_);
    read_.declare_flags(options);
  }

  int run() override {
    if (inputs_.size() == 1 && is_model(inputs_[0])) {
      const Model model = load_model(inputs_[0], load_);
      print(json_ ? model_report_json(model) : model_report(model));
    } else {
      const LogSummary summary = summarise_log(*read_.open_inputs(inputs_, read_.options()));
      print(json_ ? log_report_json(summary) : log_report(summary));
    }
    return 0;
  }

 private:
  std::vector<std::string> inputs_;
  LoadOptions load_;
  ReadArguments read_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace wattbridge::cli
