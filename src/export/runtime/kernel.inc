// The C form of Surface::evaluate and QuadraticForm::evaluate, with their order of sums.
R"c(
static float wb_total(const float *lanes) {
  float quarters[4];
  for (int i = 0; i < 4; ++i) quarters[i] = (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);
  return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

/* A weighted sum of the similarities of `place` to some centres, each times `factor`. Those of the
   first `kept_blocks` blocks go to `kept`. */
static double wb_surface_at(const struct wb_surface *surface, const float *place, float factor,
                            float *kept, int kept_blocks) {
  const float *next = surface->packed;
  const float scale = factor * 0.484375f;
  float x[wb_counter_count], own = 0.0625f, sums[16] = {0};
  for (int k = 0; k < surface->input_count; ++k) {
    x[k] = place[surface->inputs[k]] - surface->origin[k];
    own += x[k] * x[k];
  }
  for (int block = 0; block < surface->block_count; ++block, next += 16) {
    float u[16]; /* The squared distance plus 1/16. */
    wb_UNROLL_LANES
    for (int i = 0; i < 16; ++i) u[i] = own + next[i];
    next += 16;
    for (int k = 0; k < surface->input_count; ++k, next += 16) {
      const float here = x[k];
      wb_UNROLL_LANES
      for (int i = 0; i < 16; ++i) u[i] += here * next[i];
    }
    wb_UNROLL_LANES
    for (int i = 0; i < 16; ++i) { /* The sum of two Cauchy kernels. */
      u[i] = (u[i] + (float)(0.55 * 0.0625 * 0.9375 / 0.484375)) / (u[i] * (u[i] + 0.9375f));
      sums[i] += u[i] * next[i];
    }
    if (block >= kept_blocks) continue;
    wb_UNROLL_LANES
    for (int i = 0; i < 16; ++i) kept[16 * block + i] = u[i] * scale;
  }
  return wb_total(sums) * scale;
}

/* What the labels and the equation's uncertainty add to the variance: a quadratic form. */
static double wb_update_at(const float *features) {
  const float *next = wb_update;
  float sums[16] = {0};
  for (int first = 0; first < 16 * wb_update_blocks; first += 16) {
    float products[16] = {0};
    for (int row = first; row < 16 * wb_update_blocks; ++row, next += 16) {
      const float feature = features[row];
      wb_UNROLL_LANES
      for (int i = 0; i < 16; ++i) products[i] += feature * next[i];
    }
    for (int i = 0; i < 16; ++i) sums[i] += products[i] * features[first + i];
  }
  return wb_total(sums);
}
)c"
