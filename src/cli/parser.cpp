#include "cli/parser.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/file_arguments.hpp"
#include "core/text.hpp"
#include "io/output.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/version.hpp"

namespace wattbridge::cli {
namespace {

using Commands = std::span<const std::unique_ptr<Command>>;

std::string without_value(const std::string& names) { return names.substr(0, names.find(' ')); }

std::string overview(Commands commands) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& command : commands) {
    rows.push_back({std::string(command->help().name), std::string(command->help().summary)});
  }
  return fmt::format(
      "wattbridge turns GPU hardware counters into watts.\n\n"
      "Usage: wattbridge COMMAND [OPTIONS]\n\nCommands:\n{}\n"
      "Example:\n"
      "  wattbridge train v100.csv --gpu v100-pcie -o v100-model.json\n"
      "  wattbridge adapt t4.csv --gpu t4 --from v100-model.json -o t4-model.json\n"
      "  wattbridge predict t4-model.json today.csv\n\n"
      "`wattbridge COMMAND --help` explains a command, and `wattbridge --version` gives the "
      "release.\n",
      text_table(rows, {}, 2));
}

Command& find_command(Commands commands, const std::string& name) {
  std::string hint = "`wattbridge --help` lists the commands";
  for (const auto& command : commands) {
    if (command->help().name == name) return *command;
    if (edit_distance(command->help().name, name) <= 2) {
      hint = fmt::format("Did you mean `wattbridge {}`?", command->help().name);
    }
  }
  throw UsageError(fmt::format("there is no command {}", in_quotes(name)), hint);
}

// CLI11 from 2.5 reflows descriptions and footers, which would break up the examples.
std::string command_help(const CommandHelp& help, const CLI::App& app) {
  std::string text = fmt::format("{}.\n\n", help.summary);
  if (!help.details.empty()) text += fmt::format("{}\n\n", help.details);
  text += fmt::format("{}\n\nExample:\n", trim(app.help()));
  for (auto gap = text.find("\n\n\n"); gap != std::string::npos; gap = text.find("\n\n\n")) {
    text.erase(gap, 1);
  }
  for (const std::string_view line : split(help.example, '\n')) text += fmt::format("  {}\n", line);
  return text;
}

/// Returns false after printing the command's help.
bool parse_into(Command& command, std::vector<std::string> arguments) {
  const CommandHelp help = command.help();
  CLI::App app("", fmt::format("wattbridge {}", help.name));
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("REQUIRED", "(required)");
  app.get_formatter()->label("Positionals", "Arguments");
  app.set_help_flag("-h,--help", "Print this help")->group("Options");
  Options options(app);
  command.declare(options);

  const auto separator = std::ranges::find(arguments, "--");
  if (options.trailing_command() != nullptr && separator != arguments.end()) {
    options.trailing_command()->assign(separator + 1, arguments.end());
    arguments.erase(separator, arguments.end());
  }
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    print(command_help(help, app));
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(printable(error.what()),
                     fmt::format("`wattbridge {} --help` lists the options", help.name));
  }
  options.check_output(command);
  return true;
}

}  // namespace

Option& Option::required() {
  option_->required();
  return *this;
}

Option& Option::value_name(const std::string& name) {
  option_->type_name(name);
  return *this;
}

Option& Option::choices(const std::vector<std::string>& allowed) {
  option_->check([allowed](const std::string& value) {
    if (std::ranges::count(allowed, value) > 0) return std::string();
    return fmt::format("{} is not one of {}", in_quotes(value), join(allowed));
  });
  return value_name(join(allowed, "|"));
}

Option& Option::several() {
  option_->allow_extra_args(true);
  return *this;
}

Option& Option::excludes(const Option& other) {
  option_->excludes(other.option_);
  return *this;
}

Option& Option::needs(const Option& other) {
  option_->needs(other.option_);
  return *this;
}

Option Options::in_section(CLI::Option* option, const std::string& names) const {
  return Option(option->group(section_)->type_name(
      std::string(trim(names.substr(without_value(names).size())))));
}

Option Options::add(const std::string& names, std::vector<std::string>& values,
                    const std::string& help) {
  CLI::Option* option = app_->add_option(without_value(names), values, help);
  if (option->nonpositional()) option->allow_extra_args(false);
  return in_section(option, names);
}

Option Options::add_handler(const std::string& names, const std::string& help, Handler handler) {
  const auto handle = [handler = std::move(handler)](const CLI::results_t& results) {
    handler(results.back());
    return true;
  };
  return in_section(app_->add_option(without_value(names), CLI::callback_t(handle), help), names);
}

Option Options::flag(const std::string& names, bool& value, const std::string& help) {
  return in_section(app_->add_flag(names, value, help), names);
}

Option Options::add_output(const std::string& names, std::string& path, const std::string& help) {
  const Option option = add(names + " FILE", path, help);
  output_ = &path;
  output_option_ = app_->get_options().back();
  return option;
}

void Options::add_output(std::string& path) {
  path = "-";
  add_output("-o,--output", path, "Where to write (default: standard output)");
}

Option Options::add_output(std::string& path, bool& overwrite, const std::string& help) {
  const Option option = add_output("-o,--output", path, help).required();
  flag("--overwrite", overwrite, "Replace a file that would be refused, unless it is an input");
  overwrite_ = &overwrite;
  return option;
}

void Options::check_output(Command& command) const {
  if (output_ == nullptr || (output_->empty() && output_option_->count() == 0)) return;
  std::vector<Argument> arguments;
  for (const CLI::Option* option : app_->get_options()) {
    if (option == output_option_) continue;
    std::string name = option->nonpositional() ? option->get_type_name() : option->get_name();
    if (!option->nonpositional() && name != "MODEL") name = "SAMPLES";
    if (command.updates(option->get_name())) name = "UPDATED";
    for (const std::string& value : option->results()) arguments.push_back({name, value});
  }
  if (trailing_ != nullptr) {
    for (const std::string& word : *trailing_) arguments.push_back({"COMMAND", word});
  }
  check_files(command.destinations(*output_), overwrite_ != nullptr && *overwrite_, arguments);
  if (output_option_->get_type_name() == "FILE") check_writable(*output_);
}

std::vector<OptionSummary> options_of(Command& command) {
  CLI::App app;
  Options options(app);
  command.declare(options);
  std::vector<OptionSummary> summaries;
  for (const CLI::Option* option : app.get_options()) {
    if (!option->nonpositional()) continue;
    OptionSummary summary{.value_name = option->get_type_name(), .help = option->get_description()};
    for (const std::string& name : option->get_snames()) summary.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) summary.names.push_back("--" + name);
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

Command* parse_command_line(Commands commands, std::vector<std::string> arguments) {
  if (arguments.empty()) {
    print_to_stderr(overview(commands));
    throw UsageError("no command given");
  }
  std::string name = arguments.front();
  arguments.erase(arguments.begin());
  if (name == "help" && !arguments.empty()) name = std::exchange(arguments.front(), "--help");

  if (name == "--version") {
    print(fmt::format("wattbridge {}\n", version()));
    return nullptr;
  }
  if (name == "--help" || name == "-h" || name == "help") {
    print(overview(commands));
    return nullptr;
  }
  Command& command = find_command(commands, name);
  return parse_into(command, std::move(arguments)) ? &command : nullptr;
}

}  // namespace wattbridge::cli
