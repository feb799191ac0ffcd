#pragma once

#include <optional>

#include "model/estimator.hpp"
#include "model/gated/error_model.hpp"
#include "model/gated/frozen_base.hpp"
#include "model/gated/mlp.hpp"

namespace wattbridge::gated {

struct Parts {
  /// Null when the model's last input holds the user's own base predictions.
  std::shared_ptr<const FrozenBase> base{};
  double base_scale = 1;
  std::optional<Mlp> head{};  ///< Absent on the source GPU.
  double floor_w = 1;         ///< The sum of base and head is not bound to be positive.
  ErrorModel error{};
};

class GatedEstimator : public Estimator {
 public:
  GatedEstimator(std::span<const ModelInput> inputs, const Gpu& gpu, Parts parts);

  const Parts& parts() const { return parts_; }
  const Encoder& encoder() const { return encoder_; }

  /// The scaled base alone, for any number of rows. `encoded` is the encoder's view of `inputs`.
  std::vector<double> base_watts(InputColumns inputs, const Matrix& encoded) const;
  /// Base plus head, for any number of rows.
  std::vector<double> watts(InputColumns inputs, std::size_t rows) const;

  void predict(InputColumns inputs, const PredictionBuffers& out) const override;
  Json to_json() const override;
  std::optional<Json> base_json() const override;
  std::vector<Fact> describe() const override;

 private:
  Parts parts_;
  Encoder encoder_;
  Descriptors descriptors_;
  std::vector<std::size_t> base_positions_;
};

}  // namespace wattbridge::gated
