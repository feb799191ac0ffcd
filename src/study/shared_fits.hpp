#pragma once

#include <compare>
#include <vector>

#include "model/gated/encoding.hpp"
#include "study/learners.hpp"
#include "study/memo.hpp"
#include "study/study_gpu.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// A bit for each descriptor, in the order of `descriptor_names`.
using DescriptorSet = unsigned;
inline constexpr DescriptorSet all_descriptors = (1U << descriptor_count) - 1;

/// How a base regressor is fitted.
struct BaseRecipe {
  std::vector<std::size_t> gpus{0};  ///< Whose pools. The first sets the counters.
  Encoding encoding = Encoding::pool_peaks;
  DescriptorSet descriptors = all_descriptors;
  bool mlp = false;
  bool scaled = false;  ///< Whether watts are carried between GPUs as a share of TDP.

  auto operator<=>(const BaseRecipe&) const = default;
};

struct Base {
  BaseRecipe recipe;
  gated::FeatureLayout layout;
  Learned learned;
};

/// The GPUs under one split, and the models of their whole pools, which trials share. GPU 0 is
/// the source. Any thread may call it, and it throws `Gap` for a GPU with no pool.
class SharedFits {
 public:
  SharedFits(std::vector<StudyGpu> gpus, const StudyOptions& options)
      : gpus_(std::move(gpus)), options_(options) {}

  const StudyOptions& options() const { return options_; }
  const std::vector<StudyGpu>& gpus() const { return gpus_; }
  const StudyGpu& gpu(std::size_t index) const;
  std::vector<std::size_t> usable_same_family(std::size_t index) const;

  /// A seed for everything random in one repeat.
  std::uint64_t seed(std::size_t repeat) const;

  const Base& base(BaseRecipe recipe, std::size_t repeat);
  /// The default method's model of a GPU's pool. It is the same in every repeat.
  const Model& physical_model(std::size_t index);

  /// A base that is fitted on these rows of one GPU alone.
  Base base_on(std::size_t index, const Samples& labelled, std::size_t repeat) const;
  /// What `base` reads for some rows of a GPU.
  Matrix features(const Base& base, std::size_t index, const Samples& rows) const;

 private:
  Base unfitted(const BaseRecipe& recipe) const;
  Examples examples(const Base& base, std::size_t index, const Samples& labelled) const;
  Base fit(const BaseRecipe& recipe, std::size_t repeat) const;

  std::vector<StudyGpu> gpus_;
  const StudyOptions& options_;
  Memo<std::pair<BaseRecipe, std::size_t>, Base> bases_;
  Memo<std::size_t, Model> physical_models_;
};

}  // namespace wattbridge
