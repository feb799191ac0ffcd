#include "cli/model_options.hpp"

#include <algorithm>
#include <filesystem>

namespace wattbridge::cli {

void declare_load_options(Options& options, LoadOptions& load) {
  options.add(
      "--base-from PATH", load.base_paths,
      "A model or folder that holds the base that --head-only left out (default: its own folder)");
}

void ModelArgument::declare(Options& options) {
  options.add("MODEL", path_, "A model file, or a folder from `adapt --per-device`").required();
  declare_load_options(options, load_);
}

void SourceArguments::declare(Options& options) {
  options.add("--from MODEL", paths_, "A model of another GPU to start from; may be repeated");
  declare_load_options(options, load_);
}

bool SourceArguments::any_folder() const {
  return std::ranges::any_of(paths_, [](const std::string& path) {
    std::error_code absent;
    return std::filesystem::is_directory(path, absent);
  });
}

std::vector<Model> load_models(const std::vector<std::string>& paths, const LoadOptions& load) {
  std::vector<Model> models;
  models.reserve(paths.size());
  for (const std::string& path : paths) models.push_back(load_model(path, load));
  return models;
}

}  // namespace wattbridge::cli
