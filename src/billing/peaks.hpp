#pragma once

#include <array>
#include <map>
#include <string>

#include "energy/totals_table.hpp"
#include "wattbridge/billing.hpp"

namespace wattbridge::billing {

/// The power of each host's boards together, and of all hosts', window by window.
class Peaks {
 public:
  Peaks(double window_s, energy::PeriodNames periods) : window_s_(window_s), periods_(periods) {}

  void add(std::size_t timeline, const energy::AttributedStep& step);
  /// `data` is the span of all steps.
  BillTable table(const energy::Period& data);

 private:
  struct Window {
    double joules = 0;
    /// The part of it that has data, in seconds from its start.
    float from_s = std::numeric_limits<float>::infinity();
    float to_s = 0;
  };
  static constexpr std::int64_t block_size = 256;
  using Block = std::array<Window, block_size>;
  struct BoardUse {
    double limit_w = missing;
    double seconds = 0;
    double at_limit_s = 0;
  };
  struct Series {
    std::map<std::int64_t, Block> blocks;
    std::map<double, std::map<std::size_t, BoardUse>> boards;  ///< By period, then timeline.
  };
  /// What a timeline last wrote to, in its host's series and in that of all.
  struct Cursor {
    BoardRegistry::Name board{};
    energy::Period period{0, 0};
    std::int64_t block = -1;
    std::array<Series*, 2> series{};
    std::array<Block*, 2> blocks{};
    std::array<BoardUse*, 2> uses{};
  };

  void add_window(Cursor& cursor, std::size_t timeline, const energy::AttributedStep& step,
                  std::int64_t window);
  void add_rows(const std::string& host, const Series& series, BillTable& table) const;

  double window_s_;
  energy::PeriodNames periods_;
  std::map<std::string, Series> hosts_;  ///< Those with a name.
  Series all_;
  Series unnamed_;
  std::vector<Cursor> cursors_;
  std::size_t blocks_ = 0;
};

}  // namespace wattbridge::billing
