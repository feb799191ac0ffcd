#include "fit/counter_encoding.hpp"
#include "fit/prepare.hpp"
#include "model/gated/encoding.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

CounterEncoding CounterEncoding::of(const TrainingSet& set) {
  return {set.inputs,
          gated::FeatureLayout::of({}, gated::Encoder(set.inputs).encode(set.pool)).fills};
}

Encoded CounterEncoding::apply(const Samples& samples, const Gpu& gpu) const {
  const gated::Encoder encoder(inputs);
  const gated::FeatureLayout layout{encoder.names(), fills};
  const Matrix features = layout.features(encoder, samples, gpu);
  Encoded encoded{.table = Samples(samples.size()), .features = layout.feature_names()};
  for (std::size_t k = 0; k < features.columns(); ++k) {
    encoded.table.set_numbers(encoded.features[k], features.column(k));
  }
  return encoded;
}

Encoded encode(const Samples& samples, const Gpu& gpu, const FitOptions& options) {
  const TrainingSet set = prepare_training_set(samples, gpu, options);
  Encoded encoded = CounterEncoding::of(set).apply(set.pool, gpu);
  encoded.notes = set.notes;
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
