#pragma once

#include <optional>
#include <string>
#include <vector>

#include "live/open_source.hpp"
#include "measure/calibration_loop.hpp"
#include "measure/live_runner.hpp"

namespace wattbridge {

struct CalibrateOptions {
  std::string folder;
  bool overwrite = false;  ///< Replace files in it that no calibration of this part wrote.
  SourceOptions source{};
  /// By default the catalogue's entry for the driver's name, or else a draft from its figures.
  std::optional<Gpu> gpu{};
  /// By default wattbridge-stress, from the PATH or from beside this program.
  std::string stress_program{};
  std::string sweep_file{};
  /// SM clocks to try as well. With none, the clocks are never touched.
  std::vector<unsigned> clocks_mhz{};
  Seconds time{600};
  RunTiming timing{};
  LoopOptions loop{};
};

struct Calibration {
  FitSummary summary;
  std::string ending;  ///< Why it stopped, as a sentence.
  std::string model_path;
  std::string samples_path;
};

/// Measures one device of this node and writes its model. SIGINT, SIGTERM and SIGHUP end it early,
/// with the best model so far.
Calibration calibrate(const CalibrateOptions& options);

}  // namespace wattbridge
