// The C form of TreeBlend::apply.
R"c(
static double wb_blend(const double *x, double watts) {
  double nearest[wb_counter_count], gradient[wb_parameter_count], unused, factor, inside, ratio;
  for (int k = 0; k < wb_counter_count; ++k) nearest[k] = wb_clamp(x[k], wb_blend_least[k], wb_blend_most[k]);
  factor = exp(wb_equation(x, gradient, &unused) - wb_equation(nearest, gradient, &unused));
  inside = wb_clamp(watts / factor, wb_blend_low_w, wb_blend_high_w);
  ratio = wb_max(wb_blend_scale * wb_sum_trees(x) / inside, 0.05);
  return watts * (1 + wb_blend_weight * (ratio - 1));
}
)c"
