// A model as one C99 file, which needs only libm and allocates nothing. See
// docs/reference/export.md.
#pragma once

#include <string>

#include "wattbridge/model.hpp"

namespace wattbridge {

struct ExportOptions {
  /// What every name in the file starts with: "a100" gives `a100_predict`.
  std::string name = "wattbridge";
  /// Replace a file that is not an exported model.
  bool overwrite = false;
};

/// The text of the file. Throws UsageError if `name` cannot start a name in C.
std::string exported_source(const Model& model, const ExportOptions& options = {});

/// Replaces `path` atomically, if it is new, empty or an exported model. "-" is standard output.
void export_model(const Model& model, const std::string& path, const ExportOptions& options = {});

}  // namespace wattbridge
