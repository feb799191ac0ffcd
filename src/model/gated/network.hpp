#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace wattbridge::gated {

/// One layer of tanh channels and a linear read-out: the paper's head, and with no gate an MLP.
///
///     out = sum over c of  readout[c] * gate[c] * tanh(W[c] . [x; context] + b[c])  + offset
///     gate[c] = sigmoid(G[c] . context + g[c]), or 1 with no gate
///
/// The context is the same for every row, as one GPU's descriptors are. The weights are laid out
/// as W[c] and b[c] for each channel, G[c] and g[c] for each channel, the read-out, the offset.
struct Network {
  std::size_t inputs = 0;
  std::size_t channels = 6;
  bool gated = true;
  std::vector<double> context{};

  std::size_t weight_count() const;
  std::vector<double> random_weights(std::uint64_t seed) const;

  /// A channel with the context worked in: it adds readout * tanh(weights . x + bias).
  struct FixedChannel {
    std::span<const double> weights;
    double bias;
    double readout;
  };
  FixedChannel fixed_channel(std::span<const double> weights, std::size_t c) const;

  /// Each row's result does not depend on the other rows, to the last bit.
  std::vector<double> forward(std::span<const double> weights, const Matrix& x) const;

  /// The paper's objective, sum of squared errors + lambda * |weights|^2, and its gradient.
  double loss(std::span<const double> weights, const Matrix& x, std::span<const double> targets,
              double lambda, std::span<double> gradient) const;
};

}  // namespace wattbridge::gated
