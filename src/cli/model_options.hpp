#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge::cli {

/// Declares --base-from, which every command that loads a model takes.
void declare_load_options(Options& options, LoadOptions& load);

std::vector<Model> load_models(const std::vector<std::string>& paths, const LoadOptions& load = {});

/// The MODEL argument.
class ModelArgument {
 public:
  void declare(Options& options);
  Model load() const { return load_model(path_, load_); }

 private:
  std::string path_;
  LoadOptions load_;
};

/// The --from models.
class SourceArguments {
 public:
  void declare(Options& options);
  std::vector<Model> load() const { return load_models(paths_, load_); }
  bool any_folder() const;

 private:
  std::vector<std::string> paths_;
  LoadOptions load_;
};

}  // namespace wattbridge::cli
