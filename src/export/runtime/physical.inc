// The C form of PhysicalEstimator::predict.
R"c(
static float wb_coordinate(enum wb_kind kind, double x) {
  if (kind == wb_state) return 0;
  return kind == wb_core_clock || kind == wb_memory_clock ? (float)(0.7 * x) : sqrtf((float)x);
}

/* log(watts) by the equation, the sources' corrections and the model's own. */
static double wb_posterior(const double *x, double *error_scale, double *update) {
  double gradient[wb_parameter_count];
  float place[wb_counter_count], features[16 * wb_update_blocks] = {0};
  double log_watts = wb_equation(x, gradient, error_scale);
  for (int k = 0; k < wb_counter_count; ++k) place[k] = wb_coordinate(wb_inputs[k].kind, x[k]);
  for (int k = wb_limit_index + 1; k < wb_parameter_count; ++k) {
    gradient[k] = *error_scale * wb_surface_at(&wb_surfaces[k - wb_limit_index], place, 1, NULL, 0);
    log_watts += wb_coefficients[k] * gradient[k];
  }
  for (int k = 0; k < wb_parameter_count; ++k) features[k] = (float)gradient[k];
  log_watts += wb_surface_at(&wb_surfaces[0], place, (float)*error_scale,
                             features + 16 * wb_gradient_blocks, wb_update_blocks - wb_gradient_blocks);
  *update = wb_update_at(features);
  return log_watts;
}

/* The variance of log(watts) that averaging over rows would not remove. */
static double wb_systematic_variance(double error_scale, double update) {
  const double correction = error_scale * error_scale * wb_correction_variance;
  const double unknown = wb_max(correction + update, 0);
  const double near_labels = wb_min(unknown, correction);
  const double measured = wb_interval_scale * wb_interval_scale *
                          (near_labels + error_scale * error_scale * wb_group_variance);
  const double untested = wb_kinds > 0 ? 1 / wb_max(wb_kinds, 1) : 0;
  const double unseen = 0.08 * error_scale;
  const double distant = 0.16 * (correction > 0 ? near_labels / correction : 1);
  return measured + (unknown - near_labels) + untested * untested * (unseen * unseen + distant * distant);
}

static double wb_noise_variance(double watts) {
  const struct wb_scatter *level = wb_scatter_levels, *last = level + (wb_scatter_count - 1);
  double variance;
  while (level != last && level[1].watts <= watts) ++level;
  variance = level->variance;
  if (level != last && watts > level->watts) {
    variance += (level[1].variance - variance) * (watts - level->watts) / (level[1].watts - level->watts);
  }
  return wb_least_noise + variance;
}

static void wb_add_interval(double systematic, wb_prediction *out) {
  const double noise = wb_noise_variance(out->watts);
  const double ratio = exp(wb_z_90 * sqrt(systematic + noise));
  out->systematic_sd = sqrt(systematic);
  out->noise_sd = sqrt(noise);
  out->low_w = out->watts / ratio;
  out->high_w = out->watts * ratio;
  if (out->high_w > wb_ceiling_w) { /* Only noise takes a reading further over the limit. */
    const double overshoot = wb_min(exp(wb_z_90 * out->noise_sd), 1.15);
    out->high_w = wb_min(out->high_w, wb_max(wb_ceiling_w, out->watts) * overshoot);
  }
}

static void wb_estimate(const double *inputs, wb_prediction *out) {
  double x[wb_counter_count], error_scale, update, variance = 0;
  int is_guessed = 0;
  for (int k = 0; k < wb_counter_count; ++k) {
    x[k] = wb_clamp(inputs[k] / wb_inputs[k].scale, 0, wb_inputs[k].most);
    if (isnan(x[k])) is_guessed = 1;
  }
  if (is_guessed) variance = wb_guess_missing(x);
  out->watts = wb_blend(x, wb_gain * exp(wb_clamp(wb_posterior(x, &error_scale, &update), -12, 12)));
  if (is_guessed) { /* The correction was read at the wrong place. */
    const double scale = wb_interval_scale * error_scale;
    variance += 0.25 * scale * scale * wb_correction_variance;
  }
  wb_add_interval(wb_min(variance + wb_systematic_variance(error_scale, update), 4), out);
  wb_apply_base(inputs, out);
}
)c"
