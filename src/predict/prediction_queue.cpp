#include "predict/prediction_queue.hpp"

#include "model/inputs.hpp"

namespace wattbridge {

PredictionQueue::Pending::Pending(const Model& given)
    : model(given), columns(given.info().inputs.size() + 1) {
  for (const ModelInput& input : model.info().inputs)
    positions.push_back(counter_index(input.name));
}

PredictionQueue::Pending& PredictionQueue::pending_for(const Model& model) {
  Pending& pending = models_.try_emplace(&model.info(), model).first->second;
  pending.is_in_use = true;
  return pending;
}

Counters PredictionQueue::aligned(const Model& model, Aligner::History& history, double time_s,
                                  Counters counters) {
  std::optional<Aligner>& aligner = pending_for(model).aligner;
  if (!aligner) aligner.emplace(model.info().preprocessing, names_of(model.info().inputs));
  aligner->align(history, time_s, counters);
  return counters;
}

void PredictionQueue::add(const Model& model, const Counters& counters, RowPrediction& answer,
                          double limit_w) {
  Pending& pending = pending_for(model);
  for (std::size_t k = 0; k < pending.positions.size(); ++k) {
    const std::size_t position = pending.positions[k];
    pending.columns[k].push_back(position < counter_count ? counters.values[position]
                                                          : counters[model.info().inputs[k].name]);
  }
  pending.columns.back().push_back(limit_w);
  pending.answers.push_back(&answer);
}

void PredictionQueue::run() {
  std::erase_if(models_, [](const auto& entry) { return !entry.second.is_in_use; });
  Predictions all;
  for (auto& [info, pending] : models_) {
    const std::vector<std::span<const double>> columns(pending.columns.begin(),
                                                       pending.columns.end());
    pending.model.predict(columns, all.buffers(pending.answers.size()));
    for (std::size_t row = 0; row < pending.answers.size(); ++row) {
      *pending.answers[row] = {all.watts[row],         all.low_w[row],    all.high_w[row],
                               all.systematic_sd[row], all.noise_sd[row], all.flags[row]};
    }
    for (std::vector<double>& column : pending.columns) column.clear();
    pending.answers.clear();
    pending.is_in_use = false;
  }
}

RowPrediction predict_row(const Model& model, const Counters& counters) {
  RowPrediction answer;
  PredictionQueue queue;
  queue.add(model, counters, answer);
  queue.run();
  return answer;
}

}  // namespace wattbridge
