#include "model/preprocessing_json.hpp"

namespace wattbridge {

Json preprocessing_to_json(const Preprocessing& preprocessing) {
  return Json::object().set("window_s", preprocessing.window_s).set("lag_s", preprocessing.lag_s);
}

Preprocessing preprocessing_from_json(const JsonField& field) {
  constexpr double longest_s = 3600;
  return {.window_s = field["window_s"].number(0, longest_s),
          .lag_s = field["lag_s"].number(0, longest_s)};
}

}  // namespace wattbridge
