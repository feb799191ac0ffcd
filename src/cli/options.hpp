#pragma once

// The part of CLI11 that commands use, so that only parser.cpp pays for compiling it.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace wattbridge::cli {

class Command;

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option& required();
  /// What help shows for the value, such as FILE. It also marks inputs: see `Argument`.
  Option& value_name(const std::string& name);
  Option& choices(const std::vector<std::string>& allowed);
  /// Lets a repeatable option take several values after one mention.
  Option& several();
  Option& excludes(const Option& other);
  Option& needs(const Option& other);

 private:
  CLI::Option* option_;
};

/// Turn an argument into a value, or throw a UsageError that names `option`.
void parse_value(std::string_view option, const std::string& text, std::string& value);
void parse_value(std::string_view option, const std::string& text, double& value);
void parse_value(std::string_view option, const std::string& text, std::uint64_t& value);

/// One command's arguments. `names` is like "-n,--count N", where N is the `value_name`, or like
/// "MODEL" for a positional argument.
class Options {
 public:
  using Handler = std::function<void(const std::string&)>;

  explicit Options(CLI::App& app) : app_(&app) {}

  /// A std::string, a finite double or a std::uint64_t.
  template <class T>
  Option add(const std::string& names, T& value, const std::string& help) {
    return add_handler(
        names, help, [names, &value](const std::string& text) { parse_value(names, text, value); });
  }

  template <class T>
  Option add(const std::string& names, std::optional<T>& value, const std::string& help) {
    return add_handler(names, help, [names, &value](const std::string& text) {
      parse_value(names, text, value.emplace());
    });
  }

  /// An option that may be repeated, or any number of positional arguments.
  Option add(const std::string& names, std::vector<std::string>& values, const std::string& help);
  Option add_handler(const std::string& names, const std::string& help, Handler handler);
  Option flag(const std::string& names, bool& value, const std::string& help);

  /// Where the command writes. The parser checks that against every input before the command runs.
  Option add_output(const std::string& names, std::string& path, const std::string& help);
  /// -o for data that goes to standard output by default.
  void add_output(std::string& path);
  /// A required -o for files that replace only their own kind, and --overwrite to lift that.
  Option add_output(std::string& path, bool& overwrite, const std::string& help);
  /// Throws unless the parsed command may write its output.
  void check_output(Command& command) const;

  /// Takes everything after `--` as it is, as a command to run.
  void trailing_command(std::vector<std::string>& words) { trailing_ = &words; }
  std::vector<std::string>* trailing_command() const { return trailing_; }

  /// Lists the options declared from here on under a heading in help.
  void section(const std::string& heading) { section_ = heading; }

 private:
  Option in_section(CLI::Option* option, const std::string& names) const;

  CLI::App* app_;
  std::string section_ = "Options";
  std::vector<std::string>* trailing_ = nullptr;
  const std::string* output_ = nullptr;
  const CLI::Option* output_option_ = nullptr;
  const bool* overwrite_ = nullptr;
};

}  // namespace wattbridge::cli
