#include "study/study_gpu.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/gated/encoding.hpp"
#include "model/inputs.hpp"
#include "numeric/folds.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

Samples counters_only(const Samples& samples, std::span<const ModelInput> inputs) {
  Samples counters(samples.size());
  for (const ModelInput& input : inputs)
    counters.set_numbers(input.name, samples.numbers(input.name));
  return counters;
}

Matrix raw_counters(const StudyGpu& gpu, const StudyGpu& source, const Samples& rows) {
  const std::vector<ModelInput>& inputs = gpu.training.inputs;
  Matrix raw(rows.size(), inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const auto shared =
        std::ranges::find(source.training.inputs, inputs[k].name, &ModelInput::name);
    const double scale = shared != source.training.inputs.end() ? shared->peak : inputs[k].peak;
    std::ranges::transform(rows.numbers(inputs[k].name), raw.column(k).begin(),
                           [scale](double value) { return value / scale; });
  }
  return raw;
}

}  // namespace

StudyGpu make_study_gpu(const PlatformInfo& platform, const Peaks& calibration,
                        const Samples& usable, const Holdout& holdout,
                        const StudyOptions& options) {
  StudyGpu gpu{.name = platform.name};
  if (holdout.test.empty() || holdout.test_units == holdout.units) {
    gpu.gap = fmt::format("{} cannot be cut into a pool and a test set: it has labels for {}.",
                          platform.name, count_of(holdout.units, holdout.unit));
    return gpu;
  }
  Samples pool = usable.select(holdout.pool);
  // With rows taken out a log has no neighbours to align over, so every method takes rows as is.
  pool.remove(column::timestamp);
  pool.remove(column::elapsed);
  FitOptions fit{.extra_counters = options.extra_counters};
  try {
    gpu.training = make_training_set(pool, platform.gpu, fit);
  } catch (const Error& error) {
    gpu.gap = fmt::format("{} has no usable pool: {}.", platform.name, error.cause());
    return gpu;
  }
  if (!calibration.empty()) {
    fit.peaks = calibration;
    gpu.calibrated_inputs = make_training_set(pool, platform.gpu, fit).inputs;
  }
  gpu.test = counters_only(usable.select(holdout.test), gpu.training.inputs);
  return gpu;
}

TestSet make_test_set(const Samples& usable, const Holdout& holdout) {
  return {.unit = holdout.unit,
          .test_units = holdout.test_units,
          .units = holdout.units,
          .pool_labels = labelled_rows(usable).size() - holdout.test.size(),
          .measured_w = take(usable.numbers(column::power), holdout.test),
          .group_of_row = take(group_names(usable), holdout.test)};
}

Matrix encode_at(const StudyGpu& gpu, const StudyGpu& source, Encoding encoding,
                 const Samples& rows) {
  if (encoding == Encoding::raw) return raw_counters(gpu, source, rows);
  if (encoding == Encoding::pool_peaks) return gated::Encoder(gpu.training.inputs).encode(rows);
  if (gpu.calibrated_inputs.empty()) {
    throw Gap("This needs a calibration run of both the source and the target.");
  }
  return gated::Encoder(gpu.calibrated_inputs).encode(rows);
}

}  // namespace wattbridge
