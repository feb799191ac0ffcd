#include "predict/predictor.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/inputs.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {

Predictor::Predictor(Model model, std::span<const std::string> columns)
    : model_(std::move(model)),
      mismatch_(model_.info().gpu),
      aligner_(model_.info().preprocessing, names_of(model_.info().inputs)) {
  for (const ModelInput& input : model_.info().inputs) {
    if (std::ranges::count(columns, input.name) == 0) absent_inputs_.push_back(input.name);
  }
  if (absent_inputs_.size() == model_.info().inputs.size()) {
    throw Error("the samples have none of the model's counters",
                fmt::format("The model reads {}", printable(join(absent_inputs_))));
  }
}

Predictions Predictor::predict(const Samples& batch) {
  const bool has_time = batch.has(column::timestamp) || batch.has(column::elapsed);
  Samples aligned = has_time ? batch : Samples(batch.size());
  align(aligned);
  return predict_aligned(has_time ? aligned : batch);
}

Predictions Predictor::predict_aligned(const Samples& batch) {
  mismatch_.observe(batch);
  Predictions predictions = model_.predict(batch);
  const std::vector<bool>& bridged = aligner_.bridged();
  for (std::size_t row = 0; row < std::min(bridged.size(), batch.size()); ++row) {
    if (bridged[row]) predictions.flags[row] |= flag::missing_counter;
  }
  rows_ += batch.size();
  for (const Flags flags : predictions.flags) {
    if ((flags & flag::out_of_range) != 0) ++out_of_range_;
    if ((flags & flag::no_counters) != 0) ++unusable_;
  }
  return predictions;
}

std::vector<std::string> Predictor::warnings() const {
  std::vector<std::string> warnings = mismatch_.warnings();
  if (!absent_inputs_.empty()) {
    warnings.push_back(
        fmt::format("the samples lack {}, which the model reads; intervals are wider",
                    printable(join(absent_inputs_))));
  }
  if (out_of_range_ > 0) {
    warnings.push_back(fmt::format("outside what the model's labels cover: {} of {}", out_of_range_,
                                   count_of(rows_, "row")));
  }
  if (unusable_ > 0) {
    warnings.push_back(fmt::format("no prediction, for lack of counters: {} of {}", unusable_,
                                   count_of(rows_, "row")));
  }
  return warnings;
}

}  // namespace wattbridge
