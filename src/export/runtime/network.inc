// The C form of Mlp::predict.
R"c(
/* One layer of tanh channels. Each has a row of `weights`: its bias, read-out and input weights. */
struct wb_network {
  int inputs, channels;
  double offset;
  const double *centres, *gains, *weights;
};

static double wb_run_network(const struct wb_network *network, const double *features) {
  double scaled[wb_most_features];
  double out = network->offset;
  const double *row = network->weights;
  for (int k = 0; k < network->inputs; ++k) {
    scaled[k] = isnan(features[k]) ? 0 : (features[k] - network->centres[k]) * network->gains[k];
  }
  for (int c = 0; c < network->channels; ++c, row += 2 + network->inputs) {
    double sum = row[0];
    for (int k = 0; k < network->inputs; ++k) sum += row[2 + k] * scaled[k];
    /* This is tanh, which libm computes more slowly. */
    out += row[1] * (1 - 2 / (1 + exp(2 * wb_clamp(sum, -20, 20))));
  }
  return out;
}
)c"
