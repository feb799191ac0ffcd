// The C form of TreeEnsemble::predict. export/regressors.cpp lays the nodes out.
R"c(
/* Boosted trees, summed in single precision. Eight are walked in step, so that their loads overlap. */
static double wb_sum_trees(const double *features) {
  /* Each feature has one slot where a missing value goes right, and one where it goes left. */
  float slots[1 + 2 * wb_tree_feature_count];
  float sum = wb_tree_offset;
  slots[0] = -INFINITY;
  for (int k = 0; k < wb_tree_feature_count; ++k) {
    const float value = (float)features[k];
    const int is_absent = isnan(value) || (wb_zero_is_missing && value == 0);
    slots[1 + 2 * k] = is_absent ? INFINITY : value;
    slots[2 + 2 * k] = is_absent ? -INFINITY : value;
  }
  for (int group = 0; group < wb_tree_group_count; ++group) {
    const struct wb_node *at[8];
    wb_UNROLL
    for (int i = 0; i < 8; ++i) at[i] = wb_nodes + wb_tree_roots[8 * group + i];
    for (int level = 0; level < wb_tree_group_depths[group]; ++level) {
      wb_UNROLL
      for (int i = 0; i < 8; ++i) at[i] += (size_t)at[i]->step + (slots[at[i]->slot] >= at[i]->value);
    }
    wb_UNROLL
    for (int i = 0; i < 8; ++i) sum += at[i]->value;
  }
  return sum;
}
)c"
