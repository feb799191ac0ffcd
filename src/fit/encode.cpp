#include "fit/prepare.hpp"
#include "model/gated/encoding.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

Encoded encode(const Samples& samples, const Gpu& gpu, const FitOptions& options) {
  const TrainingSet set = prepare_training_set(samples, gpu, options);
  const gated::Encoder encoder(set.inputs);
  const auto layout = gated::FeatureLayout::of(encoder.names(), encoder.encode(set.pool));

  Encoded encoded{.table = layout.table(encoder, set.pool, gpu),
                  .features = layout.feature_names(),
                  .notes = set.notes};
  encoded.notes.insert(encoded.notes.end(), set.warnings.begin(), set.warnings.end());
  if (set.pool.has(column::power)) {
    encoded.table.set_numbers(column::power, set.pool.numbers(column::power));
  }
  if (const TextColumn* workloads = set.pool.text(column::workload)) {
    encoded.table.add_text(column::workload) = *workloads;
  }
  return encoded;
}

}  // namespace wattbridge
