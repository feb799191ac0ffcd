#include "model/physical/physical.hpp"

#include <algorithm>

#include "model/physical/physical_fit.hpp"
#include "model/physical/physical_json.hpp"

namespace wattbridge::physical {

FittedEstimator train(const TrainingSet& set, const FitOptions& options) {
  return fit(set, {}, options.progress);
}

FittedEstimator adapt(std::span<const Model> sources, const TrainingSet& set,
                      const FitOptions& options) {
  if (sources.empty()) {
    FittedEstimator fitted = fit(set, built_in_priors(), options.progress);
    fitted.notes.emplace_back("with no source model, the fit starts from the built-in prior");
    return fitted;
  }
  std::vector<SourcePrior> priors;
  std::vector<SourceModel> used;
  for (const Model& source : sources) {
    const bool repeated = std::ranges::count(used, source.id(), &SourceModel::id) > 0;
    if (repeated || source.info().method != Method::physical) continue;
    priors.push_back(estimator_of(source, "be a source").source_prior(source.info().gpu));
    used.push_back({source.id(), source.info().gpu.name});
  }
  FittedEstimator fitted = fit(set, priors, options.progress);
  fitted.sources = std::move(used);
  return fitted;
}

std::shared_ptr<const Estimator> load(const JsonField& root, const ModelInfo& info,
                                      const LoadOptions& /*options*/) {
  return std::make_shared<PhysicalEstimator>(
      fitted_from_json(root[method_name(Method::physical)], info.inputs));
}

}  // namespace wattbridge::physical
