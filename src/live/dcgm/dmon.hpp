#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/vendor_fields.hpp"
#include "formats/dmon_rows.hpp"
#include "formats/value_reader.hpp"
#include "io/subprocess.hpp"
#include "live/source.hpp"
#include "signal/dropouts.hpp"

namespace wattbridge::dcgm {

/// Which fields to watch, beyond those that every DCGM has.
struct Watch {
  std::vector<int> profiling{};
  bool instant_power = false;
};

/// One running `dcgmi dmon`. DCGM accepts a watch only as a whole, and only for one part.
class Dmon {
 public:
  /// Waits for the first rows, and throws if none come.
  Dmon(const std::vector<Device>& devices, const Watch& watch, Seconds period);
  ~Dmon();
  Dmon(const Dmon&) = delete;
  Dmon& operator=(const Dmon&) = delete;

  /// Every column that `take` may give.
  std::vector<std::string> columns() const;
  bool has_power() const;
  /// Takes in what dmon has printed. It does not wait.
  void drain();
  /// Adds a row for the device and each of its slices: the mean of dmon's rows since the last call,
  /// or else the newest values if they are recent.
  void take(const Device& device, Samples& rows);

  /// Why it has ended, or empty.
  std::string failure() const;
  std::vector<std::string> notes() const;

 private:
  struct Mean {
    double sum = 0;
    double count = 0;
    double newest = 0;
    std::chrono::steady_clock::time_point time;
  };

  using Means = std::map<std::string_view, Mean>;

  void accept(const std::string& line);
  void add_row(const Cells& cells);

  std::vector<VendorField> fields_;
  Seconds period_;
  Subprocess process_;
  std::optional<DmonRowSplitter> splitter_;
  ReadContext context_;
  ValueReader values_{context_, OnInvalid::as_missing, [] { return "dcgmi dmon"; }};
  DropoutCleaner cleaner_;
  ReadReport dropouts_;
  std::map<std::string, std::map<std::string, Means>> means_;  ///< By device, then by slice.
  bool has_slices_ = false;
  std::size_t board_rows_ = 0;
  std::string last_message_;
  bool unreadable_rows_ = false;
};

}  // namespace wattbridge::dcgm
