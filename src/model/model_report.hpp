#pragma once

#include <string>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// The start of an id, which is enough for a person to tell models apart.
std::string short_id(std::string_view id);

/// The validated error in a phrase, with how it was found.
std::string validation_phrase(const ModelInfo& info);

/// What `inspect` prints for a model, as text or as JSON.
std::string model_report(const Model& model);
std::string model_report_json(const Model& model);

}  // namespace wattbridge
