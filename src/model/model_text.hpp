#pragma once

#include "io/destination.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge {

/// A model file's content. `origin` names the text in errors.
std::string model_to_text(const Model& model, const SaveOptions& options = {});
Model model_from_text(std::string_view text, std::string_view origin = "model",
                      const LoadOptions& options = {});

/// A model replaces only a model.
Destination model_destination(const std::string& path);

}  // namespace wattbridge
