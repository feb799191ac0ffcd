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

Matrix raw_counters(const Site& site, const Site& source, const Samples& rows) {
  const std::vector<ModelInput>& inputs = site.training.inputs;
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

Site make_site(const PlatformInfo& platform, const Peaks& calibration, const Samples& usable,
               const Holdout& holdout, const StudyOptions& options) {
  Site site{.name = platform.name};
  if (holdout.test.empty() || holdout.test_units == holdout.units) {
    site.gap = fmt::format("{} cannot be cut into a pool and a test set: it has labels for {}.",
                           platform.name, count_of(holdout.units, holdout.unit));
    return site;
  }
  Samples pool = usable.select(holdout.pool);
  // With rows taken out a log has no neighbours to align over, so every method takes rows as is.
  pool.remove(column::timestamp);
  pool.remove(column::elapsed);
  FitOptions fit{.extra_counters = options.extra_counters};
  try {
    site.training = make_training_set(pool, platform.gpu, fit);
  } catch (const Error& error) {
    site.gap = fmt::format("{} has no usable pool: {}.", platform.name, error.cause());
    return site;
  }
  if (!calibration.empty()) {
    fit.peaks = calibration;
    site.calibrated_inputs = make_training_set(pool, platform.gpu, fit).inputs;
  }
  site.test = counters_only(usable.select(holdout.test), site.training.inputs);
  return site;
}

TestSet make_test_set(const Samples& usable, const Holdout& holdout) {
  return {.unit = holdout.unit,
          .test_units = holdout.test_units,
          .units = holdout.units,
          .pool_labels = labelled_rows(usable).size() - holdout.test.size(),
          .measured_w = take(usable.numbers(column::power), holdout.test),
          .group_of_row = take(group_names(usable), holdout.test)};
}

Matrix encode_at(const Site& site, const Site& source, Encoding encoding, const Samples& rows) {
  if (encoding == Encoding::raw) return raw_counters(site, source, rows);
  if (encoding == Encoding::pool_peaks) return gated::Encoder(site.training.inputs).encode(rows);
  if (site.calibrated_inputs.empty()) {
    throw Gap("This needs a calibration run of both the source and the target.");
  }
  return gated::Encoder(site.calibrated_inputs).encode(rows);
}

}  // namespace wattbridge
