#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/json.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// A line of `inspect`: a heading and its text.
struct Fact {
  std::string name;
  std::string value;
};

/// The part of a model that belongs to its method. Implementations are immutable.
class Estimator {
 public:
  virtual ~Estimator() = default;

  /// The most rows that one call of `predict` gets, so that its scratch space can be fixed.
  static constexpr std::size_t max_rows = 256;

  /// Fills every number in `out` for each row, finite and positive whatever the input. No buffer is
  /// empty, and `out.flags` already holds the common flags, to which a method may add its own.
  /// `Model` blanks the rows flagged `no_counters` afterwards.
  virtual void predict(InputColumns inputs, const PredictionBuffers& out) const = 0;

  /// The power limit of rows that give none. Missing unless the fit was under a lowered one.
  virtual double limit_w() const { return missing; }

  /// What the model file holds under the method's name.
  virtual Json to_json() const = 0;

  /// A frozen base that many models may share. `to_json` names it by its content hash.
  virtual std::optional<Json> base_json() const { return std::nullopt; }

  virtual std::vector<Fact> describe() const = 0;
};

const Estimator& estimator_in(const Model& model);

/// What a method's fitter returns.
struct FittedEstimator {
  std::shared_ptr<const Estimator> estimator;
  std::optional<Validation> validation;
  std::vector<SourceModel> sources;  ///< Those that it made use of.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::vector<ModelInput> inputs{};  ///< Empty unless they differ from the training set's.
};

}  // namespace wattbridge
