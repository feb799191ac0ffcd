#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/boards.hpp"
#include "core/counters.hpp"
#include "serve/http_server.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::serve {

/// The model for rows that name this much of a board, and have these counters.
using ModelFinder = std::function<std::optional<Model>(const BoardName&, const Counters&)>;

/// Answers POST /v1/predict. Throws an error that names the field at fault.
Reply answer_predict(std::string_view body, const ModelFinder& find_model,
                     std::span<const std::string> own_counters);

}  // namespace wattbridge::serve
