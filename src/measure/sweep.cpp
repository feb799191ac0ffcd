#include "measure/sweep.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/duration.hpp"
#include "core/text.hpp"
#include "io/json.hpp"
#include "io/read_file.hpp"
#include "io/subprocess.hpp"

namespace wattbridge {
namespace {

constexpr std::string_view size_mark = "{size}";
constexpr std::string_view folder_mark = "{dir}";
/// A program that does not say when it is ready gets time to start as well.
constexpr Seconds unannounced_duration{10};

std::string replaced(std::string text, std::string_view mark, std::string_view value) {
  for (std::size_t at = text.find(mark); at != text.npos; at = text.find(mark, at + value.size())) {
    text.replace(at, mark.size(), value);
  }
  return text;
}

void allow_only(const JsonField& object, const std::vector<std::string>& keys) {
  for (const std::string& key : object.keys()) {
    if (std::ranges::count(keys, key) == 0) {
      throw object.error(
          fmt::format("has the key {}, which is none of {}", in_quotes(key), join(keys)));
    }
  }
}

std::vector<std::string> sizes_of(const JsonField& entry, const std::vector<std::string>& words) {
  std::vector<std::string> sizes;
  if (const auto list = entry.find("sizes")) {
    for (const JsonField& size : list->items()) {
      sizes.push_back(size.is_text() ? size.text() : fmt::format("{}", size.number()));
    }
  }
  const bool marked = join(words).find(size_mark) != std::string::npos;
  if (marked && sizes.empty()) throw entry.error("has {size} in its command, but no sizes");
  if (!marked && !sizes.empty()) throw entry.error("has sizes, but no {size} in its command");
  return sizes.empty() ? std::vector<std::string>{""} : sizes;
}

OutsideCommand command_of(const JsonField& entry, const std::string& folder) {
  OutsideCommand command{.words = entry["command"].texts()};
  if (command.words.empty()) throw entry["command"].error("is empty");
  for (std::string& word : command.words) word = replaced(word, folder_mark, folder);
  if (const auto ready = entry.find("ready")) command.ready = trim(ready->text());
  if (command.ready.empty()) command.duration = unannounced_duration;
  if (const auto duration = entry.find("duration")) {
    try {
      command.duration = Seconds(parse_duration(duration->text()));
    } catch (const UsageError&) {
      throw duration->error("must be a time with its unit, such as \"20s\"");
    }
  }
  return command;
}

std::vector<Run> runs_of(const JsonField& entry, const std::string& folder) {
  allow_only(entry, {"name", "command", "sizes", "ready", "duration"});
  const std::string& name = entry["name"].text();
  if (name.empty() || name != trim(name) || name != printable(name) ||
      name.find('/') != name.npos) {
    throw entry["name"].error("must be plain text with no slash");
  }
  const OutsideCommand command = command_of(entry, folder);
  std::vector<Run> runs;
  for (const std::string& size : sizes_of(entry, command.words)) {
    Run& run = runs.emplace_back(Run{.parts = {{name}}, .size = size, .outside = command});
    for (std::string& word : run.outside.words) word = replaced(word, size_mark, size);
    if (!find_program(run.outside.words.front())) {
      throw entry["command"].error(fmt::format("starts with {}, which is not a program here",
                                               in_quotes(run.outside.words.front())));
    }
  }
  return runs;
}

}  // namespace

Sweep load_sweep(const std::string& path) {
  const Json json = Json::parse(read_file(path), path);
  const JsonField root(json, path, "See examples/calibrate/sweep.json");
  if (root["format"].text() != "wattbridge-sweep") {
    throw root["format"].error("must be \"wattbridge-sweep\"");
  }
  if (root["version"].integer(1, 1'000'000) > sweep_format_version) {
    throw Error(fmt::format("{}: the sweep format is newer than this wattbridge reads", path),
                "Upgrade wattbridge");
  }
  allow_only(root, {"format", "version", "workloads"});
  const std::string folder = std::filesystem::absolute(path).parent_path();
  Sweep sweep;
  for (const JsonField& entry : root["workloads"].items()) sweep.push_back(runs_of(entry, folder));
  return sweep;
}

}  // namespace wattbridge
