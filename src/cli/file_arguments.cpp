#include "cli/file_arguments.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/output.hpp"
#include "io/subprocess.hpp"
#include "model/model_folder.hpp"
#include "model/model_text.hpp"
#include "read/gpu_checks.hpp"
#include "read/read_inputs.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::cli {
namespace {

namespace fs = std::filesystem;

struct Inputs {
  std::vector<std::string> files;
  std::set<fs::path> folders;

  void add(const Argument& argument) {
    const auto& [name, value] = argument;
    if (name == "FILE" || name == "SAMPLES") add_logs(value);
    if (name == "MODEL" || name == "PATH") add_model(value);
    if (name == "GPU" && (lower_case(value).ends_with(".json") || lookup_gpu(value) == nullptr)) {
      files.push_back(value);
    }
    if (name == "COMMAND") {
      files.insert(files.end(), {"-", value, value.substr(value.find('=') + 1),
                                 find_program(value).value_or("")});
    }
  }

  void add_model(const std::string& path) {
    files.push_back(path);
    if (std::error_code absent; !fs::is_directory(path, absent)) return;
    std::ranges::copy(files_in_model_folder(path), std::back_inserter(files));
  }

  void add_logs(const std::string& name) {
    std::error_code absent;
    const bool is_folder = fs::is_directory(name, absent);
    if (is_folder) folders.insert(fs::canonical(name));
    ReadContext context = {ReadOptions()};
    for (const Input& input : list_inputs({name}, context)) {
      files.push_back(input.path);
      if (const auto sidecar = gpu_file_beside(input.path)) files.push_back(*sidecar);
      // Behind a symbolic link, this is outside the folder that was named.
      if (is_folder) folders.insert(fs::canonical(fs::path(input.path).parent_path()));
    }
  }

  /// Only loading a head-only model shows which file holds its base.
  void add_bases(std::span<const Argument> arguments) {
    LoadOptions options{.on_base_file = [this](const std::string& file) { files.push_back(file); }};
    for (const auto& [name, value] : arguments) {
      if (name == "PATH") options.base_paths.push_back(value);
    }
    for (const auto& [name, value] : arguments) {
      const bool is_model = name == "MODEL" || name == "UPDATED";
      std::error_code absent;
      if (is_model && (model_destination(value).is_of_kind || fs::is_directory(value, absent) ||
                       has_json_format(value, head_format_name))) {
        load_model(value, options);
      }
    }
  }

  bool would_read(fs::path path) const {
    if (std::error_code absent; !may_be_log(path) || fs::is_other(path, absent)) return false;
    while (path.has_relative_path() && !path.filename().string().starts_with('.')) {
      path = path.parent_path();
      if (std::error_code absent; folders.contains(fs::weakly_canonical(path, absent))) return true;
    }
    return false;
  }
};

}  // namespace

void check_files(std::span<const Destination> destinations, bool overwrite,
                 std::span<const Argument> arguments) {
  Inputs inputs;
  for (const Argument& argument : arguments) inputs.add(argument);
  const auto holds_model = [](const Destination& d) {
    return model_destination(d.path).is_of_kind;
  };
  if (std::ranges::any_of(destinations, holds_model)) inputs.add_bases(arguments);
  check_destinations(destinations, overwrite, inputs.files);
  for (const Destination& destination : destinations) {
    if (descriptor_named(destination.path)) continue;
    if (inputs.would_read(link_target(destination.path).lexically_normal())) {
      throw UsageError(fmt::format("{} is in an input folder, and would be read as a log next time",
                                   printable(destination.path)),
                       "Write it outside that folder");
    }
  }
}

}  // namespace wattbridge::cli
