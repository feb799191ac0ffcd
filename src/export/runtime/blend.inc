// The C form of TreeBlend::apply.
R"c(
static double wb_blend(const double *x, double watts) {
  const double inside = wb_clamp(watts, wb_blend_low_w, wb_blend_high_w);
  const double ratio = wb_max(wb_blend_scale * wb_sum_trees(x) / inside, 0.05);
  return watts * (1 + wb_blend_weight * (ratio - 1));
}
)c"
