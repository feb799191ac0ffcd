// The C form of GatedEstimator::predict and ErrorModel::apply.
R"c(
static void wb_add_interval(const double *inputs, wb_prediction *out) {
  const double sd = wb_margin / wb_z_90;
  const double noise = (1 - wb_systematic_share) * sd * sd;
  double variance = sd * sd, farthest = 0, factor;
  if (out->flags & wb_out_of_range) {
    for (int k = 0; k < wb_input_count; ++k) {
      const struct wb_input *input = &wb_inputs[k];
      if (isnan(inputs[k])) continue;
      farthest = wb_max(farthest, wb_max(input->min - inputs[k], inputs[k] - input->max) / input->peak);
    }
    farthest = 0.5 * wb_min(farthest, 1);
    variance = 1.25 * 1.25 * variance + farthest * farthest;
  }
  for (int k = 0; k < wb_input_count; ++k) {
    if (isnan(inputs[k])) variance += wb_inputs[k].missing_sd * wb_inputs[k].missing_sd;
  }
  factor = exp(wb_min(3, wb_z_90 * sqrt(variance)));
  out->low_w = out->watts / factor;
  out->high_w = out->watts * factor;
  out->systematic_sd = sqrt(wb_max(0, variance - noise));
  out->noise_sd = sqrt(noise);
}

/* A frozen base, plus a head that corrects it for this GPU. */
static void wb_estimate(const double *inputs, wb_prediction *out) {
  double encoded[wb_input_count];
  double watts;
  for (int k = 0; k < wb_input_count; ++k) {
    encoded[k] = wb_clamp(inputs[k] / wb_inputs[k].peak, wb_inputs[k].low, wb_inputs[k].high);
  }
  watts = wb_base_watts(inputs, encoded);
  if (isnan(watts)) {
    out->flags |= wb_no_counters;
    return;
  }
  out->watts = wb_clamp(watts + wb_head_watts(encoded), wb_floor_w, 1e5);
  wb_add_interval(inputs, out);
}
)c"
