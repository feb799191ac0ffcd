#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "model/training_set.hpp"
#include "numeric/matrix.hpp"
#include "study/holdout.hpp"
#include "study/results.hpp"

namespace wattbridge {

/// Thrown where the data cannot support a condition. The message is the reason for the gap.
class Gap : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// All that a fit may know of one GPU under one split. The test labels are not here, so no fit can
/// reach them.
struct StudyGpu {
  std::string name;
  TrainingSet training;  ///< Of the pool alone, as are its peaks.
  /// The inputs with the peaks of a calibration run. Empty if there was none.
  std::vector<ModelInput> calibrated_inputs;
  Samples test;                          ///< Counters only.
  std::vector<std::size_t> same_family;  ///< The other GPUs of its family, the source among them.
  std::string gap;                       ///< Why it has no pool or no test set.
};

StudyGpu make_study_gpu(const PlatformInfo& platform, const Peaks& calibration,
                        const Samples& usable, const Holdout& holdout, const StudyOptions& options);

/// The labels that `make_study_gpu` leaves out.
TestSet make_test_set(const Samples& usable, const Holdout& holdout);

enum class Encoding { pool_peaks, calibration_peaks, raw };

/// A column for each of the GPU's inputs. Raw counters are only brought to the source's scale,
/// which trees ignore and a network needs.
Matrix encode_at(const StudyGpu& gpu, const StudyGpu& source, Encoding encoding,
                 const Samples& rows);

}  // namespace wattbridge
