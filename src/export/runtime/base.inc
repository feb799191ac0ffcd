// The C form of BaseBlend::apply.
R"c(
static void wb_apply_base(const double *inputs, wb_prediction *out) {
  const double base_w = inputs[wb_input_count - 1], own = out->watts, share = 1 - wb_base_weight;
  double gap, reach, kept, systematic, ratio;
  if (!(base_w > 0) || isinf(base_w)) {
    out->flags |= wb_missing_counter;
    return;
  }
  gap = log(wb_base_scale / own) + log(base_w);
  reach = wb_base_most_gap_sds * wb_max(wb_base_gap_sd, out->systematic_sd);
  kept = wb_clamp(gap, -reach, reach);
  systematic = share * share * out->systematic_sd * out->systematic_sd + wb_base_variance +
               (wb_base_weight_variance + (fabs(gap) > reach) * wb_base_weight * wb_base_weight) * kept * kept;
  systematic = wb_min(systematic, wb_base_most_variance);
  out->systematic_sd = sqrt(systematic);
  out->noise_sd *= share;
  ratio = exp(wb_z_90 * sqrt(systematic + out->noise_sd * out->noise_sd));
  out->watts = wb_min(own * wb_base_gain * exp(wb_base_weight * kept), wb_max(own, wb_ceiling_w));
  out->low_w = out->watts / ratio;
  out->high_w = wb_min(out->watts * ratio, wb_max(out->high_w, wb_ceiling_w));
}
)c"
