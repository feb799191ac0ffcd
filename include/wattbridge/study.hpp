#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wattbridge/fit_options.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// The measurements of one GPU.
struct Platform {
  Samples samples{};
  Gpu gpu{};
  std::string name{};  ///< What tables call it. By default the GPU's name.
  /// From `measure_peaks` on a calibration run, for the ablation that uses them.
  Peaks calibration_peaks{};
};

/// Encoded rows, valid during the call that receives them. No value is missing.
struct InputMatrix {
  std::size_t rows = 0;
  std::span<const std::string> columns{};
  std::span<const double> values{};  ///< By column: `values[column * rows + row]`.
};

/// Returns finite watts for each row.
using FittedRegressor = std::function<std::vector<double>(const InputMatrix& inputs)>;

/// Fits a new regressor on each call. Unless the study has one thread, this function and those
/// that it returns are called from several threads at once. What they throw ends the study.
using Regressor = std::function<FittedRegressor(const InputMatrix& inputs,
                                                std::span<const double> watts, std::uint64_t seed)>;

/// How the test set is kept apart.
enum class Split {
  workloads,  ///< Whole programs, held out on every GPU: the error to expect in use.
  rows,       ///< Random rows, whose programs the fits have seen at other settings.
};

struct StudyOptions {
  std::vector<Split> splits{Split::workloads, Split::rows};
  std::size_t repeats = 5;
  double test_percent = 25;
  /// The share of a target's training pool that is labelled in the tables.
  double label_percent = 10;
  /// The points of the two curves of error against labels. Either may be empty.
  std::vector<double> curve_percents{5, 10, 20, 30, 40};
  std::vector<std::size_t> curve_counts{8, 12, 20, 30, 50};
  bool ablations = true;
  /// Also test the paper's claims over sources, scaling, the shares of labels above and counters.
  bool claims = false;
  /// Columns outside the schema to use as counters.
  std::vector<std::string> extra_counters{};
  /// Takes the place of boosted trees in Naive-few, Direct-transfer, the gated method and the
  /// Oracle. Full fine-tuning is then a gap.
  Regressor base{};
  std::string base_name = "the caller's regressor";
  std::uint64_t seed = 0;
  std::size_t threads = 0;  ///< 0 for one a core. The results do not depend on it.
  Progress progress{};
};

/// Throws UsageError if the options make no sense, whatever the data.
void validate(const StudyOptions& options);

struct StudyResults;

/// A finished study. It is immutable and cheap to copy. report.hpp renders and saves it.
class Study {
 public:
  /// Users get a study from `run_study`.
  explicit Study(std::shared_ptr<const StudyResults> results);

  /// The answer, in a sentence.
  std::string headline() const;
  /// The headline and the tables, for a terminal.
  std::string report() const;
  std::string json() const;
  /// A row for each split, GPU, condition, label budget and repeat.
  std::string csv() const;
  /// Reasons to trust the figures less.
  const std::vector<std::string>& warnings() const;

 private:
  friend const StudyResults& results_of(const Study& study) { return *study.results_; }

  std::shared_ptr<const StudyResults> results_;
};

/// Compares ways to carry a power model from `sources[0]` to each target. Further sources join the
/// other targets in the ablations with several sources. A condition that a target cannot support
/// becomes a gap with a reason, and the rest still runs.
Study run_study(std::span<const Platform> sources, std::span<const Platform> targets,
                const StudyOptions& options = {});

}  // namespace wattbridge
