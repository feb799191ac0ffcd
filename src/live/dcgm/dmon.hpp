#pragma once

#include <map>
#include <string>
#include <vector>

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

  /// Every column that `take` may give, as missing values.
  Reading blank() const;
  bool has_power() const;
  /// Takes in what dmon has printed. It does not wait.
  void drain();
  /// The mean of a device's rows since the last call, or else its newest values if they are recent.
  Reading take(const std::string& index);

  /// Why it has ended, or empty.
  std::string failure() const;
  std::vector<std::string> notes() const;

 private:
  struct Field {
    int id;
    std::string_view column;
    double scale = 1;
  };
  struct Mean {
    double sum = 0;
    double count = 0;
    double newest = 0;
    std::chrono::steady_clock::time_point time;
  };

  static std::vector<Field> fields_for(const Watch& watch);
  std::vector<std::string> command(const std::vector<Device>& devices) const;
  void accept(const std::string& line);
  void drop_false_zeros(const Device& device, Reading& reading);

  std::vector<Field> fields_;
  Seconds period_;
  Subprocess process_;
  std::map<std::string, std::map<std::string_view, Mean>> means_;
  DropoutCleaner cleaner_;
  ReadReport report_;
  std::string last_message_;
  bool unreadable_rows_ = false;
};

}  // namespace wattbridge::dcgm
