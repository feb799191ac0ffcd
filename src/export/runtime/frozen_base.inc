// The C form of FeatureLayout::features and GatedEstimator::base_watts.
R"c(
static double wb_base_watts(const double *inputs, const double *encoded) {
  double features[wb_base_feature_count];
  (void)inputs;
  for (int k = 0; k < wb_base_feature_count; ++k) {
    const int input = wb_base_features[k].input;
    const int is_filled = input < 0 || (!wb_base_takes_gaps && isnan(encoded[input]));
    features[k] = is_filled ? wb_base_features[k].fill : encoded[input];
  }
  return wb_base_scale * wb_regress(features);
}
)c"
