#include "wattbridge/study.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/platform_options.hpp"
#include "core/text.hpp"
#include "io/folder.hpp"
#include "report/study_files.hpp"
#include "wattbridge/report.hpp"

namespace wattbridge::cli {
namespace {

/// An option that takes numbers separated by commas, or "none".
template <class T>
void add_list(Options& options, const std::string& name, std::vector<T>& values,
              const std::string& help) {
  const auto parse = [name, &values](const std::string& text) {
    values.clear();
    if (text == "none") return;
    for (const std::string_view item : split(text, ',')) {
      parse_value(name, std::string(trim(item)), values.emplace_back());
    }
  };
  options.add_handler(name + " LIST", help, parse);
}

class StudyCommand : public Command {
 public:
  CommandHelp help() const override {
    return {.name = "study",
            .summary = "Compare ways to transfer a model between GPUs, and write a report",
            .details =
                "It runs the paper's evaluation on your data, and writes report.html,\n"
                "results.json and results.csv. Each SAMPLES is one GPU's file or folder.",
            .example =
                "wattbridge study --source v100.csv --target t4.csv a100.csv -o study\n"
                "wattbridge study --source v100.csv --target t4.csv --no-ablations -o study"};
  }

  void declare(Options& options) override {
    options.add_output(folder_, overwrite_, "The folder to write to").value_name("DIR");
    options.flag("--json", json_, "Print JSON instead of tables");
    options.add("--threads N", options_.threads,
                "Results do not depend on it (default: all cores)");
    declare_design(options);
    platforms_.declare(options, options_.extra_counters);
  }

  std::vector<Destination> destinations(const std::string& path) override {
    return report::study_files(path);
  }

  int run() override {
    options_.ablations = !no_ablations_;
    validate(options_);
    const auto [sources, targets] = platforms_.load(options_.extra_counters);
    make_folder(folder_);
    options_.progress = terminal_progress();
    const Study study = run_study(sources, targets, options_);
    save_study(study, folder_, overwrite_);
    print(json_ ? study.json() : study.report());
    print_warnings(study.warnings());
    print_to_stderr(fmt::format("The report is {}\n", report::study_files(folder_).back().path));
    return 0;
  }

 private:
  void declare_design(Options& options) {
    options.section("The experiment");
    const auto choose_split = [this](const std::string& name) {
      if (name != "both") options_.splits = {name == "rows" ? Split::rows : Split::workloads};
    };
    options.add_handler("--split", "What the test set holds out (default both)", choose_split)
        .choices({"workloads", "rows", "both"});
    options.add("--test-percent P", options_.test_percent, "The test set's share (default 25)");
    options.add("--label-percent P", options_.label_percent,
                "The labelled share of a target's pool in the tables (default 10)");
    add_list(options, "--curve-percents", options_.curve_percents,
             "Shares of labels to trace, or none (default 5,10,20,30,40)");
    add_list(options, "--curve-counts", options_.curve_counts,
             "Counts of labels to trace, or none (default 8,12,20,30,50)");
    options.flag("--no-ablations", no_ablations_, "Leave out the ablations");
    options.flag("--claims", options_.claims,
                 "Search for the settings in which the paper's claims hold (slow)");
    options.add("--repeats N", options_.repeats, "Draws of labels (default 5)");
    options.add("--seed N", options_.seed, "Sets the test set and the draws (default 0)");
  }

  PlatformArguments platforms_;
  StudyOptions options_;
  std::string folder_;
  bool overwrite_ = false;
  bool json_ = false;
  bool no_ablations_ = false;
};

}  // namespace

std::unique_ptr<Command> make_study_command() { return std::make_unique<StudyCommand>(); }

}  // namespace wattbridge::cli
