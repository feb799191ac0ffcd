#pragma once

#include <span>
#include <vector>

#include "io/json.hpp"
#include "model/training_set.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::gated {

/// The least that a gated model fitted on `set` predicts.
double prediction_floor_w(const TrainingSet& set);

/// The 90% interval, as a margin each way on log(watts).
struct ErrorModel {
  double margin = 0;
  /// The share of the error's variance that the rows of one group have in common.
  double systematic_share = 1;
  /// Per input: how much log(watts) typically moves when that input is missing.
  std::vector<double> missing_sd;

  /// From predictions of the labels by fits that did not see them, which it first raises to the
  /// floor. It leaves `missing_sd` at zero.
  static ErrorModel from_held_out(const TrainingSet& set, std::span<double> held_out);
  static ErrorModel from_json(const JsonField& field, std::size_t input_count);
  Json to_json() const;

  /// Fills in everything around `out.watts`, given `out.flags` and the ranges that were `seen`.
  void apply(std::span<const ModelInput> seen, InputColumns inputs,
             const PredictionBuffers& out) const;
};

}  // namespace wattbridge::gated
