#pragma once

#include "io/json.hpp"
#include "model/head.hpp"

namespace wattbridge {

inline constexpr std::string_view head_format_name = "wattbridge-head";
inline constexpr int head_format_version = 1;

/// A hash of the head and of `model_id`, the id of the model that it corrects.
std::string head_id(const Head& head, std::string_view model_id);

/// The content of a head file.
Json head_to_json(const Head& head, std::string_view model_id);

/// A head as a file has it.
struct StoredHead {
  Head head;
  std::string id;
  std::string model_id;
  std::string origin;  ///< Names it in errors.
};

/// Checks every field, and the id.
StoredHead head_from_json(const JsonField& field, std::string origin);

}  // namespace wattbridge
