#include "model/physical/physical_fit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/base_column.hpp"
#include "model/inputs.hpp"
#include "model/physical/calibration.hpp"
#include "model/physical/cells.hpp"
#include "model/physical/earlier_model.hpp"
#include "model/physical/imputer.hpp"
#include "model/physical/physical_estimator.hpp"
#include "model/power_limit.hpp"
#include "numeric/folds.hpp"
#include "numeric/metrics.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::physical {
namespace {

/// Beyond this many labels, similar ones are averaged. Errors are shared within a workload, so
/// more rows of it teach little.
constexpr std::size_t most_observations = 400;
constexpr std::size_t least_validated_groups = 2;
/// A label is reported once it has lost this much weight.
constexpr double reported_outlier_variance = 0.2 * 0.2;
/// A cell of a log with under this share of its labels is no steady load.
constexpr double fleeting_share = 0.001;
/// A limit under this share of the most that the board can draw was lowered.
constexpr double lowered_share = 0.9;
/// The bias in energy that is left alone: what chance explains at this error a label, up to a most.
constexpr double usual_error = 0.2;
constexpr double most_bias = 0.04;
constexpr std::size_t fewest_rows_for_new_scatter = 100;

/// The labelled rows with their gaps filled.
struct Labels {
  Matrix x;
  Vector imputation_variances;
};

Labels complete_labels(const Prior& prior, const Gaussian& distribution, const Samples& labelled) {
  const Equation& equation = prior.trend.equation;
  const Vector coefficients = prior.trend.coefficients(prior.belief.mean);
  Labels labels = {normalised_inputs(equation.inputs(), labelled), Vector(labelled.size())};
  Imputer imputer(equation.inputs(), distribution);
  for (std::size_t i = 0; i < labelled.size(); ++i) {
    if (imputer.fill_row(labels.x, i))
      labels.imputation_variances[i] = imputer.imputation_variance(equation, coefficients);
  }
  return labels;
}

LogOffsets log_offsets_of(const DatasheetPrior& datasheet, const Vector& parameters) {
  const std::vector<std::string> names = datasheet.equation.coefficient_names();
  LogOffsets log_offsets;
  for (std::size_t k = 0; k < datasheet.equation.limit_index(); ++k) {
    // Exactly none means that nothing bore on it, as with the voltage curve at one clock.
    const double log_offset = parameters[k] - datasheet.belief.mean[k];
    if (log_offset != 0) log_offsets[names[k]] = log_offset;
  }
  return log_offsets;
}

/// One fit, from the labels to the estimator.
class Fitter {
 public:
  /// `earlier` is the model to go on from, or null. `inputs` are its own, or else those of `set`.
  Fitter(const TrainingSet& set, std::span<const ModelInput> inputs,
         const PhysicalEstimator* earlier, const FitOptions& options)
      : set_(set),
        inputs_(inputs),
        earlier_(earlier),
        progress_(options.progress),
        base_column_(options.gated.base_column),
        highest_w_(highest_power_w(set.pool, set.gpu)),
        datasheet_(datasheet_prior(set.gpu, inputs, highest_w_)),
        distribution_(earlier != nullptr
                          ? earlier->fitted().input_distribution
                          : input_distribution(normalised_inputs(equation().inputs(), set.pool))),
        prior_{{equation(), {}}, datasheet_.belief} {}

  FittedEstimator from_sources(std::span<const SourcePrior> sources) {
    prior_ = informed_prior(datasheet_, set_.gpu, sources);
    observe();
    inference_ = infer(prior_, observations_, progress_);
    return finish();
  }

  FittedEstimator from_earlier() {
    const Fitted& earlier = earlier_->fitted();
    prior_ = prior_from(earlier, datasheet_);
    observe();
    // The labels teach only what the earlier correction leaves.
    const Vector coefficients = prior_.trend.coefficients(prior_.belief.mean);
    Vector gradient(coefficients.size());
    for (Observation& seen : observations_) {
      const double scale = prior_.trend.evaluate(coefficients, seen.point, gradient).error_scale;
      seen.log_watts -=
          std::log(earlier.gain) + scale * earlier.posterior.correction.evaluate(seen.point.place);
    }
    const std::vector<Observation> anchors = anchors_of(earlier, set_.groups.count);
    observations_.insert(observations_.end(), anchors.begin(), anchors.end());
    drift_ = measure_drift(*earlier_, columns_of(inputs_, set_.labelled), set_);
    Inheritance inheritance = {.drift_variance = drift_.variance};
    if (cells_.size() <= anchors.size()) inheritance.variances = earlier.posterior.variances;
    inference_ = infer(prior_, observations_, progress_, inheritance);
    result_.notes.push_back(
        drift_.variance == 0
            ? "went on from the source, which is of the same part and which no label contradicts"
            : fmt::format("went on from the source of the same part; the labels differ from it by "
                          "{:+.0f}% on average",
                          100 * std::expm1(drift_.mean)));
    return finish();
  }

 private:
  const Equation& equation() const { return datasheet_.equation; }
  bool is_lowered(double limit_w) const { return limit_w < lowered_share * highest_w_; }

  void observe() {
    labels_ = complete_labels(prior_, distribution_, set_.labelled);
    limits_ = limits_of(set_.labelled, missing);
    // A row that a lowered limit held down is another kind of evidence, so it shares no cell.
    std::vector<std::size_t> sorts = set_.groups.of_row;
    for (std::size_t i = 0; i < sorts.size(); ++i) {
      if (is_held(i)) sorts[i] += set_.groups.count;
    }
    cells_ = gather_cells(equation().inputs(), labels_.x, sorts, most_observations);
    for (const Cell& cell : cells_) {
      Observation& seen = observations_.emplace_back(
          Observation{.log_watts = std::log(mean(take(set_.watts(), cell))),
                      .group = set_.groups.of_row[cell.front()],
                      .imputation_variance = mean(take(labels_.imputation_variances, cell)),
                      .rows = static_cast<double>(cell.size())});
      const auto held = std::ranges::count_if(cell, [&](std::size_t i) { return is_held(i); });
      seen.is_lower_bound = 2 * static_cast<double>(held) > seen.rows;
      seen.is_fleeting = !set_.logged.empty() &&
                         seen.rows < fleeting_share * static_cast<double>(set_.labelled.size());
      for (std::size_t k = 0; k < labels_.x.columns(); ++k) {
        seen.point.x.push_back(mean(take(labels_.x.column(k), cell)));
      }
      prior_.trend.locate(seen.point);
    }
  }

  bool is_held(std::size_t i) const {
    return is_lowered(limits_[i]) && is_at_limit(set_.watts()[i], limits_[i]);
  }

  bool is_outlier(std::size_t cell) const {
    return !observations_[cell].is_lower_bound &&
           inference_.outlier_variance[cell] > reported_outlier_variance;
  }

  Vector predict(const Fitted& fitted, const Samples& rows) const {
    return PhysicalEstimator(fitted).watts(columns_of(inputs_, rows), rows.size());
  }

  /// What each label is predicted to be without its group.
  Vector held_out_watts(const Vector& fitted_w, const HeldOut& held_out) const {
    Vector result(fitted_w.size());
    for (std::size_t c = 0; c < cells_.size(); ++c) {
      const double ratio = mean(take(set_.watts(), cells_[c])) / mean(take(fitted_w, cells_[c]));
      for (const std::size_t i : cells_[c]) {
        result[i] = std::fmin(fitted_w[i] * ratio * std::exp(-held_out.errors[c]), limits_[i]);
      }
    }
    return result;
  }

  /// The rows that the model will be asked about: as logged, less lone labels that are wrong.
  Samples own_rows() const {
    if (!set_.logged.empty()) return set_.logged;
    std::vector<std::size_t> rows;
    for (std::size_t c = 0; c < cells_.size(); ++c) {
      if (is_outlier(c) && cells_[c].size() == 1) continue;
      rows.insert(rows.end(), cells_[c].begin(), cells_[c].end());
    }
    return set_.labelled.select(rows);
  }

  /// The factor that removes the bias in energy from `predicted`, which is multiplied by it and
  /// held under the limits.
  double remove_bias(Vector& predicted, const Samples& rows, double usual_limit_w) const {
    const std::span<const double> watts = rows.numbers(column::power);
    const Vector limits = limits_of(rows, usual_limit_w);
    const auto held = [&](double gain) {
      Vector result = predicted;
      for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = std::fmin(gain * result[i], limits[i]);
      }
      return result;
    };
    const double chance = usual_error / std::sqrt(static_cast<double>(rows.size()));
    const double allowed = earlier_ != nullptr ? most_bias : std::min(chance, most_bias);
    double gain = 1;
    // Limits make it a matter of several steps.
    for (int step = 0; step < 8 && !rows.empty(); ++step) {
      const double ratio = mean(held(gain)) / mean(watts);
      gain *= std::clamp(ratio, 1 - allowed, 1 + allowed) / ratio;
    }
    predicted = held(gain);
    return gain;
  }

  /// Removes the bias in energy on the fit's own rows, and measures their scatter.
  void match_own_rows(Fitted& fitted) const {
    const Samples rows = own_rows();
    Vector predicted = predict(fitted, rows);
    const double gain = remove_bias(predicted, rows, fitted.limit_w);
    fitted.gain *= gain;
    if (fitted.blend) fitted.blend->rescale(gain);

    const Variances& variances = fitted.posterior.variances;
    const double scale = fitted.interval_scale * fitted.interval_scale;
    fitted.scatter =
        fit_scatter(rows.numbers(column::power), predicted,
                    scale * (variances.noise + variances.group / 2), inference_.extra_noise);
    if (earlier_ != nullptr && rows.size() < fewest_rows_for_new_scatter) {
      fitted.scatter = earlier_->fitted().scatter;
    }
  }

  /// Gives the user's base the weight that held-out labels support. It comes last, so that the
  /// model is whole without it.
  void blend_in_base(Fitted& fitted, Vector& held_out_w) {
    const std::span<const double> given = set_.labelled.numbers(base_column_);
    Vector base_w(given.begin(), given.end());
    for (std::size_t i = 0; i < base_w.size(); ++i) {
      if (is_held(i)) base_w[i] = missing;
    }
    fitted.base = fit_base_blend(base_w, set_.watts(), set_.groups, held_out_w);
    if (!fitted.base) {
      const auto defect = defect_of_base(set_, base_column_);
      result_.warnings.push_back(
          defect
              ? fmt::format("{}, so it is left out. {}", *defect, descriptor_advice)
              : fmt::format("the labels do not show that the base in {} helps, so it is left out",
                            in_quotes(base_column_)));
      return;
    }
    result_.inputs.push_back(
        describe_input(base_column_, set_.gpu.tdp_w / fitted.base->scale, set_));
    result_.notes.push_back(fmt::format(
        "the base, times {:.3g}, gives {:.0f}% of each prediction; that is too much if it was "
        "fitted on these same labels",
        fitted.base->scale, 100 * fitted.base->weight));

    const Samples rows = own_rows();
    Predictions blended;
    PhysicalEstimator(fitted).predict(columns_of(result_.inputs, rows),
                                      blended.buffers(rows.size()));
    fitted.base->gain = remove_bias(blended.watts, rows, fitted.limit_w);
    cover_rows(*fitted.base, rows.numbers(column::power), predict(fitted, rows), blended.watts);
  }

  std::optional<Validation> validate(const Vector& held_out_w) const {
    if (set_.groups.count < least_validated_groups || held_out_w.size() < 3) return {};
    MetricsAccumulator metrics;
    for (std::size_t i = 0; i < held_out_w.size(); ++i) metrics.add(set_.watts()[i], held_out_w[i]);
    const Metrics result = metrics.result();
    return Validation{set_.groups.kind, set_.groups.count, result.rows, result.mape_percent,
                      result.rmse_w};
  }

  void remark() {
    if (set_.labelled.size() > most_observations) {
      result_.notes.push_back(fmt::format("averaged {} into {} of similar rows",
                                          count_of(set_.labelled.size(), "label"),
                                          count_of(cells_.size(), "cell")));
    }
    std::size_t outliers = 0;
    for (std::size_t c = 0; c < cells_.size(); ++c) {
      if (is_outlier(c)) outliers += cells_[c].size();
    }
    if (outliers > 0) {
      result_.notes.push_back(fmt::format("gave little weight to {} that the others contradict",
                                          count_of(outliers, "label")));
    }
    if (cells_.empty()) {
      result_.warnings.emplace_back(
          "no row has power_w, so the model rests on its prior alone and its intervals are wide; "
          "`suggest` lists the rows most worth measuring");
    }
  }

  FittedEstimator finish() {
    const Fitted* earlier = earlier_ != nullptr ? &earlier_->fitted() : nullptr;
    const double kinds = count_kinds(equation(), observations_, inference_, set_.groups);
    const double recorded = quantile(set_.pool.numbers(column::power_limit), 0.9);
    Fitted fitted = {.posterior = summarise(prior_, observations_, inference_),
                     .input_distribution = distribution_,
                     .log_offsets = log_offsets_of(datasheet_, inference_.parameters),
                     .kinds = cells_.empty() ? 0 : std::max(kinds, 1.0),
                     .limit_w = is_lowered(recorded) ? recorded : missing};
    // Noise that was measured outright needs no scaling, so it counts as scatter.
    fitted.posterior.variances.noise -= inference_.extra_noise;
    if (earlier != nullptr) {
      fitted.kinds = std::max(fitted.kinds, earlier->kinds);
      fitted.gain = earlier->gain;
      if (is_missing(recorded)) fitted.limit_w = earlier->limit_w;
    }
    const HeldOut held_out = hold_out_groups(observations_, inference_);
    Vector held_out_w = held_out_watts(predict(fitted, set_.labelled), held_out);
    // Trees stay with the model that they were fitted for, since its labels are gone.
    if (earlier != nullptr && earlier->blend) {
      fitted.blend = earlier->blend;
      fitted.blend->rescale(std::exp(drift_.mean));
    }
    fitted.interval_scale = fit_interval_scale(observations_, inference_, held_out, kinds, earlier);
    match_own_rows(fitted);
    result_.inputs.assign(inputs_.begin(), inputs_.end());
    if (!base_column_.empty()) blend_in_base(fitted, held_out_w);
    result_.estimator = std::make_shared<PhysicalEstimator>(std::move(fitted));
    result_.validation = validate(held_out_w);
    remark();
    return std::move(result_);
  }

  const TrainingSet& set_;
  std::span<const ModelInput> inputs_;
  const PhysicalEstimator* earlier_;
  Progress progress_;
  std::string base_column_;
  double highest_w_;
  DatasheetPrior datasheet_;
  Gaussian distribution_;
  Prior prior_;
  Labels labels_;
  Vector limits_;
  std::vector<Cell> cells_;
  std::vector<Observation> observations_;  ///< One for each cell, then any anchors.
  Drift drift_;
  Inference inference_;
  FittedEstimator result_;
};

}  // namespace

FittedEstimator fit(const TrainingSet& set, std::span<const SourcePrior> sources,
                    const FitOptions& options) {
  return Fitter(set, set.inputs, nullptr, options).from_sources(sources);
}

FittedEstimator refit(const Model& source, const TrainingSet& set, const FitOptions& options) {
  const std::vector<ModelInput> inputs = widened_inputs(source, set);
  return Fitter(set, inputs, &estimator_of(source, "be a source"), options).from_earlier();
}

}  // namespace wattbridge::physical
