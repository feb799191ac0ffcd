#pragma once

#include <string>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// Where a calibration keeps its work: samples.csv, the part in samples.json, and model.json. Each
/// is replaced atomically, and only one calibration uses a folder at a time.
class CalibrationFolder {
 public:
  /// Creates the folder, or reads the samples that an earlier calibration of this part left there.
  CalibrationFolder(std::string path, const Gpu& gpu, const std::string& driver_name);
  ~CalibrationFolder();
  CalibrationFolder(const CalibrationFolder&) = delete;
  CalibrationFolder& operator=(const CalibrationFolder&) = delete;

  const Samples& samples() const { return samples_; }
  std::string samples_path() const { return path_ + "/samples.csv"; }
  std::string model_path() const { return path_ + "/model.json"; }

  void add(const Samples& rows);

 private:
  void resume(const std::string& driver_name);

  std::string path_;
  Samples samples_;
  int lock_ = -1;
};

}  // namespace wattbridge
