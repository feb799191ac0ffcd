#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "model/estimator.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::test {

/// watts = 50 + 200 sm_active + 100 dram_active, so that shares can be worked out by hand.
/// Its systematic error is 5%, and its noise 10%.
class LinearEstimator : public Estimator {
 public:
  void predict(InputColumns inputs, const PredictionBuffers& out) const override {
    for (std::size_t row = 0; row < out.watts.size(); ++row) {
      const auto input = [&](std::size_t k) {
        return inputs[k].empty() ? 0 : std::fmax(inputs[k][row], 0);
      };
      out.watts[row] = 50 + 200 * input(0) + 100 * input(1);
      out.low_w[row] = 0.8 * out.watts[row];
      out.high_w[row] = 1.2 * out.watts[row];
      out.systematic_sd[row] = 0.05;
      out.noise_sd[row] = 0.1;
    }
  }
  Json to_json() const override { return Json::object(); }
  std::vector<Fact> describe() const override { return {}; }
};

inline const std::string linear_part = "NVIDIA A100-SXM4-40GB";

inline Model linear_model() {
  return {{.gpu = find_gpu(linear_part),
           .inputs = {{.name = "sm_active", .max = 1}, {.name = "dram_active", .max = 1}}},
          std::make_shared<LinearEstimator>()};
}

}  // namespace wattbridge::test
