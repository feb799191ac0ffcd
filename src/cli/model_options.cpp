#include "cli/model_options.hpp"

namespace wattbridge::cli {

void declare_load_options(Options& options, LoadOptions& load) {
  options
      .add("--base-from", load.base_paths,
           "A model or folder that holds a head-only model's base (default: its own folder)")
      .value_name("PATH");
}

void ModelArgument::declare(Options& options) {
  options.add("MODEL", path_, "A model file").required();
  declare_load_options(options, load_);
}

void SourceArguments::declare(Options& options) {
  options.add("--from", paths_, "A model of another GPU to start from; may be repeated")
      .value_name("MODEL");
  declare_load_options(options, load_);
}

std::vector<Model> SourceArguments::load() const {
  std::vector<Model> models;
  models.reserve(paths_.size());
  for (const std::string& path : paths_) models.push_back(load_model(path, load_));
  return models;
}

}  // namespace wattbridge::cli
