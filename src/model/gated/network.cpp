#include "model/gated/network.hpp"

#include <cmath>
#include <numeric>

#include "numeric/random.hpp"
#include "numeric/vector_math.hpp"

namespace wattbridge::gated {
namespace {

/// One channel's share of the weights, or of their gradient.
template <class T>
struct Channel {
  std::span<T> input;
  std::span<T> context;  ///< With the bias last, as is `gate`.
  std::span<T> gate;
  T& readout;
};

template <class T>
Channel<T> channel_of(const Network& network, std::span<T> weights, std::size_t c) {
  const std::size_t constants = network.context.size() + 1;
  const std::size_t hidden_size = network.inputs + constants;
  const std::size_t gate_size = network.gated ? constants : 0;
  const auto hidden = weights.subspan(c * hidden_size, hidden_size);
  const auto rest = weights.subspan(network.channels * hidden_size);
  return {hidden.first(network.inputs), hidden.last(constants),
          rest.subspan(c * gate_size, gate_size), rest[network.channels * gate_size + c]};
}

double affine(std::span<const double> weights, std::span<const double> context) {
  return std::inner_product(context.begin(), context.end(), weights.begin(), weights.back());
}

void set_affine_gradient(double slope, std::span<const double> context, std::span<double> out) {
  for (std::size_t k = 0; k < context.size(); ++k) out[k] = slope * context[k];
  out.back() = slope;
}

double gate_of(const Channel<const double>& channel, std::span<const double> context) {
  return channel.gate.empty() ? 1 : 1 / (1 + std::exp(-affine(channel.gate, context)));
}

/// Returns the output, and leaves each channel's activations in a column of `hidden`.
std::vector<double> run(const Network& network, std::span<const double> weights, const Matrix& x,
                        Matrix& hidden) {
  std::vector<double> out(x.rows(), weights.back());
  for (std::size_t c = 0; c < network.channels; ++c) {
    const Network::FixedChannel channel = network.fixed_channel(weights, c);
    const std::span<double> activation = hidden.column(c);
    affine_columns(channel.bias, channel.weights, x, activation);
    tanh_in_place(activation);
    add_scaled(channel.readout, activation, out);
  }
  return out;
}

}  // namespace

std::size_t Network::weight_count() const {
  const std::size_t constants = context.size() + 1;
  return channels * (inputs + constants + (gated ? constants : 0) + 1) + 1;
}

std::vector<double> Network::random_weights(std::uint64_t seed) const {
  Random random(seed);
  std::vector<double> weights(weight_count());
  for (double& weight : weights) weight = 0.3 * random.normal();
  return weights;
}

Network::FixedChannel Network::fixed_channel(std::span<const double> weights, std::size_t c) const {
  const auto channel = channel_of(*this, weights, c);
  return {channel.input, affine(channel.context, context),
          channel.readout * gate_of(channel, context)};
}

std::vector<double> Network::forward(std::span<const double> weights, const Matrix& x) const {
  Matrix hidden(x.rows(), channels);
  return run(*this, weights, x, hidden);
}

double Network::loss(std::span<const double> weights, const Matrix& x,
                     std::span<const double> targets, double lambda,
                     std::span<double> gradient) const {
  Matrix hidden(x.rows(), channels);
  std::vector<double> errors = run(*this, weights, x, hidden);
  add_scaled(-1, targets, errors);
  const std::vector<double> ones(x.rows(), 1.0);

  for (std::size_t c = 0; c < channels; ++c) {
    const auto channel = channel_of(*this, weights, c);
    const auto slopes = channel_of(*this, gradient, c);
    const double gate = gate_of(channel, context);
    const std::span<double> back = hidden.column(c);
    const double along = 2 * dot(back, errors);
    slopes.readout = along * gate;
    if (gated) {
      set_affine_gradient(along * channel.readout * gate * (1 - gate), context, slopes.gate);
    }
    const double gain = 2 * channel.readout * gate;
    for (std::size_t row = 0; row < back.size(); ++row) {
      back[row] = gain * errors[row] * (1 - back[row] * back[row]);
    }
    for (std::size_t k = 0; k < inputs; ++k) slopes.input[k] = dot(back, x.column(k));
    set_affine_gradient(dot(back, ones), context, slopes.context);
  }
  gradient.back() = 2 * dot(errors, ones);
  add_scaled(2 * lambda, weights, gradient);
  return dot(errors, errors) + lambda * dot(weights, weights);
}

}  // namespace wattbridge::gated
