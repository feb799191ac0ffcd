#pragma once

#include <string>
#include <string_view>

#include "core/counters.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::serve {

inline constexpr std::size_t max_predict_rows = 10'000;

/// The body of POST /v1/predict.
struct PredictRequest {
  std::string gpu{};     ///< A part, or
  std::string device{};  ///< the UUID of a board that is being watched.
  Samples samples{};
  /// For each counter in `samples`, its first value.
  Counters counters{};
};

/// Throws an error that names the field at fault.
PredictRequest parse_predict_request(std::string_view body);

std::string predict_reply(const Model& model, const Samples& samples);

}  // namespace wattbridge::serve
