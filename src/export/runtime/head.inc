// The C form of Head::apply.
R"c(
/* Corrects the part's prediction for one board. Any number that is no head's only widens it. */
static void wb_apply_head(int head, const double *inputs, wb_prediction *out) {
  const int is_own = head >= 0 && head < wb_head_count;
  const struct wb_head *own = &wb_heads[is_own ? head : wb_head_count];
  const double before = out->watts, share = before / wb_tdp_w;
  double along, log_gain, sd, below, above, highest;
  int upper = 1;
  while (upper + 1 < wb_level_count && share > wb_levels[upper]) ++upper;
  along = wb_clamp((share - wb_levels[upper - 1]) / (wb_levels[upper] - wb_levels[upper - 1]), 0, 1);
  log_gain = (1 - along) * own->log_gains[upper - 1] + along * own->log_gains[upper];
  sd = (1 - along) * own->sds[upper - 1] + along * own->sds[upper];
  for (int k = 0; k < wb_input_count; ++k) {
    if (isnan(inputs[k])) continue;
    log_gain += own->slopes[k] * wb_clamp((inputs[k] - wb_input_means[k]) / wb_input_peaks[k], -1, 1);
  }
  below = hypot(log(before / out->low_w), wb_z_90 * sd);
  above = hypot(log(out->high_w / before), wb_z_90 * sd);
  out->watts = wb_min(before * exp(log_gain), wb_max(before, own->ceiling_w));
  highest = wb_max(out->high_w * out->watts / before, own->ceiling_w);
  out->low_w = out->watts * exp(-below);
  out->high_w = wb_min(out->watts * exp(above), highest);
  out->systematic_sd = hypot(out->systematic_sd, sd);
  if (!is_own) out->flags |= wb_no_head;
}
)c"
