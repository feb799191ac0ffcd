// Whatever the loader accepts must give finite, positive watts inside their interval.

#include <array>
#include <cmath>
#include <cstdlib>

#include "fuzz.hpp"
#include "io/json.hpp"
#include "model/model_text.hpp"
#include "model/predict_as_given.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge {
namespace {

/// Aborts on a row with an impossible figure, or with no figure and no flag that says why.
void check_row(const Predictions& out, std::size_t row) {
  const double watts = out.watts[row];
  const bool sound = (out.flags[row] & flag::no_counters) != 0
                         ? is_missing(watts)
                         : 0 < out.low_w[row] && out.low_w[row] <= watts &&
                               watts <= out.high_w[row] && std::isfinite(out.high_w[row]) &&
                               std::isfinite(out.systematic_sd[row] + out.noise_sd[row]);
  if (!sound) std::abort();
}

/// Predicts from each input's mean, least and greatest value, from one input alone and from none.
void check_predictions(const Model& model) try {
  Samples samples(5);
  for (const ModelInput& input : model.info().inputs) {
    const double alone = &input == model.info().inputs.data() ? input.mean : missing;
    samples.set_numbers(input.name, std::array{input.mean, input.min, input.max, alone, missing});
  }
  const Predictions out = predict_as_given(model, samples);
  for (std::size_t row = 0; row < samples.size(); ++row) check_row(out, row);
} catch (const Error&) {
  std::abort();  // Only the loader may refuse.
}

}  // namespace
}  // namespace wattbridge

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace wattbridge;
  // With its old id, no changed model would get past the loader's last check.
  Json json = Json::parse(fuzz::as_text(data, size), "fuzzed model");
  if (JsonField(json, "fuzzed model").is_object())
    json.set("id", Json(json).erase("id").erase("base").content_hash());
  check_predictions(model_from_text(json.compact_text()));
  ++fuzz::accepted_inputs;
  return 0;
} catch (const wattbridge::Error&) {
  return 0;
}
