#pragma once

#include <string>

#include "io/destination.hpp"
#include "io/folder.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

/// Where a calibration keeps its work: samples.csv, the part in samples.json, and model.json. Each
/// is replaced atomically, and only one calibration uses a folder at a time.
class CalibrationFolder {
 public:
  /// Creates the folder, or reads the samples that an earlier calibration of this part left there.
  /// It refuses other files of these names, unless it may `overwrite` them.
  CalibrationFolder(std::string path, const Gpu& gpu, const std::string& driver_name,
                    bool overwrite = false);

  static std::vector<Destination> files(const std::string& path) {
    return {{path + "/samples.csv"}, {path + "/samples.json"}, {path + "/model.json"}};
  }

  const Samples& samples() const { return samples_; }
  std::string samples_path() const { return files(path_)[0].path; }
  std::string model_path() const { return files(path_)[2].path; }

  void add(const Samples& rows);

 private:
  std::string path_;
  FolderLock lock_;
  Samples samples_;
};

}  // namespace wattbridge
