#include "stress/options.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <utility>

#include "stress/errors.hpp"

namespace wattbridge::stress {
namespace {

/// The number that `text` starts with, and the rest of it.
std::pair<double, std::string> split_number(const std::string& text) {
  char* rest = nullptr;
  const double number = std::strtod(text.c_str(), &rest);
  return {number, rest};
}

double parse_share(const std::string& what, const std::string& text) {
  const auto [share, rest] = split_number(text);
  if (rest.empty() && share >= 0.01 && share <= 1) {
    return share;
  }
  throw UsageError(what + " is '" + text + "', but it is a share from 0.01 to 1");
}

double parse_seconds(const std::string& text) {
  static const std::map<std::string, double> units = {
      {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  const auto [number, unit] = split_number(text);
  if (units.contains(unit) && number > 0 && std::isfinite(number)) {
    return number * units.at(unit);
  }
  throw UsageError("--duration is '" + text + "', but it is a time such as 500ms, 10s, 5m or 1h");
}

int parse_size(const std::string& text) {
  const auto [size, rest] = split_number(text);
  if (rest.empty() && size >= 1 && size <= 1e9 && size == std::floor(size)) {
    return static_cast<int>(size);
  }
  throw UsageError("--size is '" + text + "', but it is a whole number from 1 to 1000000000");
}

Part parse_part(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string name = text.substr(0, colon);
  for (const Workload& workload : workloads()) {
    if (workload.name == name) {
      const bool full = colon == std::string::npos;
      return {&workload,
              full ? 1 : parse_share("the intensity of " + name, text.substr(colon + 1))};
    }
  }
  throw UsageError("there is no workload '" + name + "'; --list names them");
}

std::vector<Part> parse_mix(const std::string& text) {
  std::vector<Part> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('+', start), text.size());
    parts.push_back(parse_part(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

void set_option(Options& options, const std::string& name, const std::string& value) {
  if (name == "--size") {
    options.size = parse_size(value);
  } else if (name == "--sm-share") {
    options.sm_share = parse_share(name, value);
  } else if (name == "--duty") {
    options.duty = parse_share(name, value);
  } else if (name == "--duration") {
    options.duration_s = parse_seconds(value);
  } else {
    options.device = value;
  }
}

bool takes_value(std::string_view name) {
  constexpr std::array<std::string_view, 5> names = {"--size", "--sm-share", "--duty", "--duration",
                                                     "--device"};
  return std::find(names.begin(), names.end(), name) != names.end();
}

void validate_run(const Options& options) {
  if (options.parts.empty()) {
    throw UsageError("name a workload, such as fp32; --list names them all");
  }
  std::map<Kind, int> counts;
  for (const Part& part : options.parts) {
    const Workload& workload = *part.workload;
    ++counts[workload.kind];
    if (workload.kind == Kind::application && options.size > workload.size_limit) {
      throw UsageError("--size of " + std::string(workload.name) + " is at most " +
                       std::to_string(workload.size_limit));
    }
  }
  if (counts[Kind::unit] > max_units_in_mix) {
    throw UsageError("a mix has at most " + std::to_string(max_units_in_mix) + " units");
  }
  if (options.size != 0 && counts[Kind::application] == 0) {
    throw UsageError("--size is for applications; slow a unit down with an intensity: fp32:0.5");
  }
  if (options.sm_share < 1 && counts[Kind::unit] == 0) {
    throw UsageError("--sm-share is for units; give an application a smaller --size");
  }
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  static const std::map<std::string, Action> actions = {{"-h", Action::help},
                                                        {"--help", Action::help},
                                                        {"--list", Action::list},
                                                        {"--devices", Action::devices},
                                                        {"--check", Action::check}};
  Options options;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (actions.contains(argument)) {
      options.action = actions.at(argument);
    } else if (takes_value(argument)) {
      if (++i == arguments.size()) {
        throw UsageError(argument + " needs a value");
      }
      set_option(options, argument, arguments[i]);
    } else if (argument.starts_with('-')) {
      throw UsageError("there is no option " + argument + "; see --help");
    } else if (options.parts.empty()) {
      options.parts = parse_mix(argument);
    } else {
      throw UsageError("join workloads with +, as in fp32+dram");
    }
  }
  if (options.action == Action::run) {
    validate_run(options);
  }
  return options;
}

std::string_view usage() {
  return R"(Load a GPU in a known way.

Usage: wattbridge-stress WORKLOAD[:INTENSITY][+WORKLOAD[:INTENSITY]]... [OPTIONS]
       wattbridge-stress --list | --devices | --check

  --duration TIME   How long to run, such as 500ms or 2m [10s]
  --device ID       A CUDA index, or a UUID [0]
  --size N          The problem size of an application
  --sm-share SHARE  The share of the SMs that units run on [1]
  --duty SHARE      The share of the time that anything runs [1]
  --list            Print the workloads, as CSV
  --devices         Print the devices that CUDA sees, as CSV
  --check           Run every workload briefly; compare the applications with the host

A unit's intensity is the share of its full rate; any other's is the share of the time.
Prints "ready" when the load starts. Exits 3 if this node cannot run the workload.

Examples:
  wattbridge-stress tensor --duration 1m
  wattbridge-stress fp32:0.5+dram+pcie-in:0.2
  wattbridge-stress attention --size 2048
)";
}

}  // namespace wattbridge::stress
