#include "study/conditions.hpp"

#include <array>

namespace wattbridge {
namespace {

constexpr std::size_t main_count = 5;
constexpr std::string_view one_descriptor = "The base and the adapter lose this descriptor alone.";

// In the order of the enumeration.
constexpr auto conditions = [] {
  using enum Condition;
  return std::to_array<ConditionInfo>({
      {naive_few, "naive-few", "Naive-few", "The base regressor, fitted on the few labels alone."},
      {direct_transfer, "direct-transfer", "Direct-transfer",
       "The base, fitted on the source's pool and applied with no label from the target."},
      {gated, "gated", "Gated",
       "The paper's method: that base, frozen, plus a gated adapter fitted on the few labels."},
      {physical, "physical", "Physical",
       "The default method: a physical model of the source, adapted with the few labels."},
      {oracle, "oracle", "Oracle",
       "The base regressor, fitted on every label of the target's pool."},
      {no_descriptors, "no-descriptors", "No descriptors",
       "The base and the adapter see counters only, and the gate is a bias."},
      {no_sm_count, "no-sm-count", "No SM count", one_descriptor},
      {no_fp32_tflops, "no-fp32-tflops", "No FP32 throughput", one_descriptor},
      {no_bandwidth, "no-bandwidth", "No bandwidth", one_descriptor},
      {no_base_clock, "no-base-clock", "No base clock", one_descriptor},
      {no_process, "no-process", "No process node", one_descriptor},
      {ungated, "ungated", "Ungated adapter", "An adapter of the same size, with no gate."},
      {fine_tuning, "fine-tuning", "Full fine-tuning",
       "No adapter: boosting of the base goes on with the target's labels."},
      {mlp_base, "mlp-base", "MLP base", "A small neural network takes the place of the base."},
      {raw_counters, "raw-counters", "Raw counters",
       "Counters keep one scale on every GPU and are not clipped, instead of being divided by each "
       "GPU's usual maximum."},
      {calibration_peaks, "calibration-peaks", "Calibrated maxima",
       "Usual maxima come from a stress run on each GPU, as in the paper, and not from its pool."},
      {scaled_base, "scaled-base", "Base scaled by TDP",
       "The base is multiplied by the target's TDP over the source's."},
      {several_sources, "several-sources", "Several sources",
       "The base is fitted on the pools of all the other GPUs, with about as many rows in total as "
       "the source alone has."},
      {several_sources_no_descriptors, "several-sources-no-descriptors",
       "Several sources, no descriptors",
       "The same with no descriptors, which here differ between the base's rows.", several_sources},
      {physical_several_sources, "physical-several-sources", "Physical, several sources",
       "The default method, adapted from a model of each other GPU.", physical},
  });
}();

}  // namespace

const ConditionInfo& describe(Condition condition) {
  return conditions.at(static_cast<std::size_t>(condition));
}

std::span<const ConditionInfo> main_conditions() { return std::span(conditions).first(main_count); }

std::span<const ConditionInfo> ablation_conditions() {
  return std::span(conditions).subspan(main_count);
}

std::span<const Condition> curve_conditions() {
  static constexpr std::array traced = {Condition::naive_few, Condition::gated,
                                        Condition::physical};
  return traced;
}

std::string_view split_id(Split split) { return split == Split::rows ? "rows" : "workloads"; }

}  // namespace wattbridge
