// What every method shares: the C form of Model::predict, RowFlagger and hold_under_limits.
R"c(
int wb_find_head(const char *uuid, const char *host, const char *device) {
  return wb_choose_head(uuid ? uuid : "", host ? host : "", device ? device : "");
}

int wb_find_input(const char *name) {
  for (int k = 0; k < wb_input_count; ++k) {
    if (wb_is_same(name, wb_input_names[k])) return k;
  }
  return -1;
}

static unsigned wb_flags_of(const double *inputs) {
  unsigned flags = wb_no_counters | wb_standing_flags;
  for (int k = 0; k < wb_input_count; ++k) {
    if (isnan(inputs[k])) {
      flags |= wb_missing_counter;
      continue;
    }
    if (wb_rules[k].suffices) flags &= ~(unsigned)wb_no_counters;
    if (inputs[k] < wb_rules[k].low || inputs[k] > wb_rules[k].high) flags |= wb_out_of_range;
  }
  return flags;
}

wb_prediction wb_predict_board(int head, const double inputs[wb_input_count], double power_limit_w) {
  const wb_prediction none = {NAN, NAN, NAN, NAN, NAN, wb_no_counters};
  const double limit_w = power_limit_w > 0 ? power_limit_w : wb_usual_limit_w;
  wb_prediction out = {0, 0, 0, 0, 0, 0};
  out.flags = wb_flags_of(inputs);
  if (out.flags & wb_no_counters) return none;
  wb_estimate(inputs, &out);
  if (out.flags & wb_no_counters) return none;
  wb_apply_head(head, inputs, &out);
  if (!isnan(limit_w)) {
    out.watts = wb_min(out.watts, limit_w);
    out.low_w = wb_min(out.low_w, 0.95 * limit_w);
    out.high_w = wb_min(out.high_w, 1.05 * limit_w);
  }
  return out;
}

wb_prediction wb_predict(const double inputs[wb_input_count], double power_limit_w) {
  return wb_predict_board(wb_usual_head, inputs, power_limit_w);
}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif
)c"
