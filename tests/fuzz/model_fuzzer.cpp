// Whatever the loader accepts must also be safe to predict with.

#include "fuzz.hpp"
#include "io/json.hpp"
#include "model/model_text.hpp"
#include "wattbridge/model_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace wattbridge;
  // With its old id, no changed model would get past the loader's last check.
  Json json = Json::parse(fuzz::as_text(data, size), "fuzzed model");
  if (JsonField(json, "fuzzed model").is_object())
    json.set("id", Json(json).erase("id").erase("base").content_hash());
  const Model model = model_from_text(json.compact_text());
  Samples samples(2);
  for (const ModelInput& input : model.info().inputs)
    samples.add_numbers(input.name)[0] = input.mean;
  model.predict(samples);
  ++fuzz::accepted_inputs;
  return 0;
} catch (const wattbridge::Error&) {
  return 0;
}
