#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// The format that `save_model` writes. `load_model` reads this one and every earlier one.
inline constexpr int model_format_version = 2;

struct SaveOptions {
  /// For an adapted `gated` model: name the frozen base by its hash instead of holding it.
  bool head_only = false;
  /// Replace a file that is not a model.
  bool overwrite = false;
};

struct LoadOptions {
  /// Model files or folders that may hold the base of a head-only model. The model's own folder
  /// is searched after these.
  std::vector<std::string> base_paths{};
  /// Told which of those files the base came from.
  std::function<void(const std::string&)> on_base_file{};
};

/// Replaces `path` atomically, if it is new, empty or a model. "-" is standard output.
void save_model(const Model& model, const std::string& path, const SaveOptions& options = {});
/// Reads and checks a model file. "-" is standard input.
Model load_model(const std::string& path, const LoadOptions& options = {});

}  // namespace wattbridge
