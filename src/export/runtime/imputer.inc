// The C form of Imputer.
R"c(
/* Replaces the lower triangle of a positive definite matrix by its Cholesky factor. */
static void wb_factor(double (*a)[wb_counter_count], int size) {
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      double rest = a[i][j];
      for (int k = 0; k < j; ++k) rest -= a[i][k] * a[j][k];
      a[i][j] = i == j ? sqrt(rest) : rest / a[j][j];
    }
  }
}

/* Replaces `b` by the solution of L L' x = b. */
static void wb_solve(double (*factor)[wb_counter_count], int size, double *b) {
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < i; ++k) b[i] -= factor[i][k] * b[k];
    b[i] /= factor[i][i];
  }
  for (int i = size - 1; i >= 0; --i) {
    for (int k = i + 1; k < size; ++k) b[i] -= factor[k][i] * b[k];
    b[i] /= factor[i][i];
  }
}

/* How far log(watts) moves along each column of `spread`, squared and summed. */
static double wb_swings(const double *x, const int *absent, int count, double (*spread)[wb_counter_count]) {
  double moved[wb_counter_count], gradient[wb_parameter_count], error_scale, variance = 0;
  for (int direction = 0; direction < count; ++direction) {
    double swing = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
      for (int k = 0; k < wb_counter_count; ++k) moved[k] = x[k];
      for (int i = direction; i < count; ++i) {
        const int k = absent[i];
        moved[k] = wb_clamp(x[k] + sign * spread[i][direction], 0, wb_inputs[k].most);
      }
      swing += sign * wb_equation(moved, gradient, &error_scale) / 2;
    }
    variance += swing * swing;
  }
  return variance;
}

/* Guesses what is missing in `x` from the rest. Returns the variance of log(watts) that this leaves. */
static double wb_guess_missing(double *x) {
  double precision[wb_counter_count][wb_counter_count], covariance[wb_counter_count][wb_counter_count];
  double pulls[wb_counter_count];
  int absent[wb_counter_count], count = 0;
  for (int k = 0; k < wb_counter_count; ++k) {
    if (isnan(x[k])) absent[count++] = k;
  }
  for (int i = 0; i < count; ++i) {
    const double *row = wb_precision + absent[i] * wb_counter_count;
    for (int j = 0; j < count; ++j) {
      precision[i][j] = row[absent[j]];
      covariance[i][j] = i == j;
    }
    pulls[i] = 0;
    for (int k = 0; k < wb_counter_count; ++k) {
      if (!isnan(x[k])) pulls[i] += row[k] * (x[k] - wb_inputs[k].mean);
    }
  }
  wb_factor(precision, count);
  wb_solve(precision, count, pulls);
  for (int i = 0; i < count; ++i) {
    const struct wb_input *input = &wb_inputs[absent[i]];
    x[absent[i]] = wb_clamp(input->mean - pulls[i], 0, input->most);
    wb_solve(precision, count, covariance[i]);
  }
  wb_factor(covariance, count);
  return wb_swings(x, absent, count, covariance);
}
)c"
