#include <algorithm>

#include <fmt/core.h>

#include "core/sample_checks.hpp"
#include "core/text.hpp"
#include "fit/counter_encoding.hpp"
#include "fit/prepare.hpp"
#include "model/base_column.hpp"
#include "model/gated/encoding.hpp"
#include "model/inputs.hpp"
#include "read/gpu_checks.hpp"
#include "signal/cleaner.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t fewest_rows_for_peaks = 20;

void copy_labels(const Samples& from, Samples& to) {
  if (from.has(column::power)) to.set_numbers(column::power, from.numbers(column::power));
  if (const TextColumn* workloads = from.text(column::workload)) {
    to.add_text(column::workload) = *workloads;
  }
}

}  // namespace

CounterEncoding CounterEncoding::of(const TrainingSet& set, const Peaks& given) {
  const std::size_t rows = std::max(set.pool.size(), set.logged.size());
  for (const ModelInput& input : set.inputs) {
    if (rows >= fewest_rows_for_peaks || given.contains(input.name) ||
        find_peak(input.name, set.pool.numbers(input.name)).never_ran) {
      continue;
    }
    throw Error(
        fmt::format("{} cannot show the usual maximum of {} on this GPU; that takes at least {}",
                    count_of(rows, "row"), printable(input.name), fewest_rows_for_peaks),
        "Take it from a model of it with --model, or from a longer run with --peaks");
  }
  return {set.inputs,
          gated::FeatureLayout::of({}, gated::Encoder(set.inputs).encode(set.pool)).fills};
}

CounterEncoding CounterEncoding::of(const Model& model) {
  const std::span<const ModelInput> counters = counters_of(model);
  Samples means(1);
  for (const ModelInput& input : counters) means.add_numbers(input.name)[0] = input.mean;
  return {{counters.begin(), counters.end()},
          gated::FeatureLayout::of({}, gated::Encoder(counters).encode(means)).fills};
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
  Encoded encoded = CounterEncoding::of(set, options.peaks).apply(set.pool, gpu);
  encoded.notes = set.notes;
  encoded.notes.insert(encoded.notes.end(), set.warnings.begin(), set.warnings.end());
  if (options.peaks.empty()) {
    encoded.notes.emplace_back(
        "the usual maxima are those of these rows; to encode other rows of this GPU alike, use "
        "--model");
  }
  copy_labels(set.pool, encoded.table);
  return encoded;
}

Encoded encode(const Samples& samples, const Model& model) {
  GpuMismatch mismatch(model.info().gpu);
  mismatch.observe(samples);
  mismatch.refuse_other_parts();
  Samples rows = samples;
  ReadReport cleaning;
  Cleaner().clean_in_place(rows, cleaning);

  const CounterEncoding encoding = CounterEncoding::of(model);
  if (std::ranges::none_of(encoding.inputs,
                           [&](const auto& input) { return rows.has(input.name); })) {
    throw Error("the samples have none of the model's counters",
                fmt::format("The model reads {}", printable(join(names_of(encoding.inputs)))));
  }
  Encoded encoded = encoding.apply(rows, model.info().gpu);
  encoded.notes = cleaning.findings();
  for (const ModelInput& input : encoding.inputs) {
    check_range(rows, input.name);
    const std::size_t gaps = std::ranges::count_if(rows.add_numbers(input.name), is_missing);
    if (gaps == 0) continue;
    encoded.notes.push_back(fmt::format("in {}, the model's mean stands in for {}",
                                        count_of(gaps, "row"), printable(input.name)));
  }
  copy_labels(rows, encoded.table);
  return encoded;
}

}  // namespace wattbridge
