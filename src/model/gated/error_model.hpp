#pragma once

#include <span>
#include <vector>

#include "io/json.hpp"
#include "model/groups.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::gated {

/// The least that a gated model fitted on the labels `watts` predicts.
double prediction_floor_w(std::span<const double> watts, const Gpu& gpu);

/// The 90% interval, as a margin each way on log(watts).
struct ErrorModel {
  double margin = 0;
  /// The share of the error's variance that the rows of one group have in common.
  double systematic_share = 1;
  /// Per input: how much log(watts) typically moves when that input is missing.
  std::vector<double> missing_sd;

  /// From predictions of rows that their fit did not see. It leaves `missing_sd` empty.
  static ErrorModel from_held_out(std::span<const double> watts, std::span<const double> held_out,
                                  const Groups& groups);
  static ErrorModel from_json(const JsonField& field, std::size_t input_count);
  Json to_json() const;

  /// Fills in everything around `out.watts`, given `out.flags` and the ranges that were `seen`.
  void apply(std::span<const ModelInput> seen, InputColumns inputs,
             const PredictionBuffers& out) const;
};

}  // namespace wattbridge::gated
