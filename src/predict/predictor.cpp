#include "predict/predictor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/inputs.hpp"
#include "model/predict_as_given.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

Predictor::Predictor(Model model)
    : model_(std::move(model)),
      mismatch_(model_.info().gpu),
      aligner_(model_.info().preprocessing, names_of(model_.info().inputs)) {}

Predictor::Predictor(Model model, std::span<const std::string> columns)
    : Predictor(std::move(model)) {
  for (const ModelInput& input : model_.info().inputs) {
    if (std::ranges::count(columns, input.name) == 0) absent_inputs_.push_back(input.name);
  }
  if (absent_inputs_.size() == model_.info().inputs.size()) {
    throw Error("the samples have none of the model's counters",
                fmt::format("The model reads {}", printable(join(absent_inputs_))));
  }
}

Predictions Predictor::predict(const Samples& batch) {
  const bool is_ready =
      batch.is_clean() && !batch.has(column::timestamp) && !batch.has(column::elapsed);
  Samples prepared = is_ready ? Samples() : batch;
  prepare(prepared);
  return predict_prepared(is_ready ? batch : prepared);
}

void Predictor::prepare(Samples& batch) {
  cleaner_.clean_in_place(batch, cleaning_);
  aligner_.align(batch);
}

Predictions Predictor::predict_prepared(const Samples& batch) {
  mismatch_.observe(batch);
  mismatch_.refuse_other_parts();
  Predictions predictions = predict_as_given(model_, batch);
  const std::vector<bool>& bridged = aligner_.bridged();
  for (std::size_t row = 0; row < std::min(bridged.size(), batch.size()); ++row) {
    if (bridged[row]) predictions.flags[row] |= flag::missing_counter;
  }
  rows_ += batch.size();
  for (const Flags flags : predictions.flags) {
    if ((flags & flag::out_of_range) != 0) ++out_of_range_;
    if ((flags & flag::no_counters) != 0) ++unusable_;
  }
  note_ranges(batch, predictions.flags);
  return predictions;
}

void Predictor::note_ranges(const Samples& batch, std::span<const Flags> flags) {
  const std::vector<ModelInput>& inputs = model_.info().inputs;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const std::span<const double> readings = batch.numbers(inputs[k].name);
    for (std::size_t row = 0; row < readings.size() && out_of_range_ > 0; ++row) {
      if ((flags[row] & flag::out_of_range) == 0) continue;
      const double beyond = std::max(inputs[k].min - readings[row], readings[row] - inputs[k].max);
      if (beyond > furthest_.distance * inputs[k].peak) {
        furthest_ = {beyond / inputs[k].peak, readings[row], k};
      }
    }
  }
}

std::vector<std::string> Predictor::warnings() const {
  std::vector<std::string> warnings = mismatch_.warnings();
  if (!absent_inputs_.empty()) {
    warnings.push_back(
        fmt::format("the samples lack {}, which the model reads; intervals are wider",
                    printable(join(absent_inputs_))));
  }
  if (out_of_range_ > 0) {
    const ModelInput& input = model_.info().inputs[furthest_.input];
    warnings.push_back(fmt::format(
        "outside what the model's labels cover: {} of {}; {} is furthest out, at {:.4g} where the "
        "labels go from {:.4g} to {:.4g}",
        out_of_range_, count_of(rows_, "row"), printable(input.name), furthest_.reading, input.min,
        input.max));
  }
  if (unusable_ > 0) {
    warnings.push_back(fmt::format("no prediction, for lack of counters: {} of {}", unusable_,
                                   count_of(rows_, "row")));
  }
  return warnings;
}

Predictions Model::predict(const Samples& samples) const {
  return Predictor(*this).predict(samples);
}

}  // namespace wattbridge
