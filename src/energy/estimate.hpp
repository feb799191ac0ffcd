#pragma once

#include <vector>

#include "energy/idle_table.hpp"
#include "energy/meter.hpp"
#include "energy/snapshot.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::energy {

/// A model's figure for one row. Errors are standard deviations, as shares of the watts.
struct RowPrediction {
  double watts = missing;
  double low_w = missing;
  double high_w = missing;
  double systematic_sd = missing;
  double noise_sd = missing;
};

RowPrediction predict_row(const Model& model, const Counters& counters);

/// One tenant's part in a board's power.
struct Claim {
  std::size_t slice = 0;  ///< Tenants that take turns on a slice, or on the board, share this.
  double size = 1;        ///< Its share of the board's capacity.
  double weight = 0;      ///< Its claim on the power above idle, relative to the other claims.
  double weight_sd = 0;   ///< The error of the slice's weight, as a share of it.
};

/// What the counters say of a board's power, before any measurement is split.
struct Estimate {
  RowPrediction board{};
  double idle_w = missing;
  double idle_sd_w = missing;
  bool idle_measured = false;   ///< Whether the board itself was seen idle at this clock.
  std::vector<Claim> claims{};  ///< One for each tenant.
};

/// Asks the model what the board would draw with nothing running, and with each slice alone.
/// With no model, slices claim by size times activity.
Estimate estimate_board(const Snapshot& snapshot, const Model* model, const IdleTable& idle);

MeterReading meter_reading(const Snapshot& snapshot, const RowPrediction& prediction);

}  // namespace wattbridge::energy
