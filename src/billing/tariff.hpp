#pragma once

#include <map>
#include <optional>
#include <string>

#include "energy/summary.hpp"
#include "formats/small_table.hpp"
#include "wattbridge/read_options.hpp"

namespace wattbridge::billing {

/// Prices that change with the time of day and the day of the week, or from dates on.
class Tariff {
 public:
  /// `zone` is for times that give none, if the user gave one.
  Tariff(const std::string& path, std::optional<TimeZone> zone,
         std::optional<DateOrder> order = {});

  bool has_carbon() const { return has_carbon_; }
  ZoneUse zone_use() const { return zone_use_; }
  /// Throws for a moment before the first date.
  energy::Rate rate_at(double time_s) const;

 private:
  struct Entry {
    double price = 0;
    double carbon_g = 0;
    bool names_days = false;

    bool operator==(const Entry&) const = default;
  };

  void add(double from_s, const Entry& entry, const SmallTable& table, const SmallTable::Row& row);

  std::string name_;
  TimeZone zone_;
  ZoneUse zone_use_;
  bool has_carbon_ = false;
  bool repeats_ = false;
  /// By seconds since 1970, or if it repeats since Monday began on the local clock.
  std::map<double, Entry> entries_;
};

}  // namespace wattbridge::billing
