#pragma once

#include <functional>

#include "energy/rollup.hpp"
#include "energy/totals_table.hpp"
#include "formats/wanted_columns.hpp"
#include "signal/cleaner.hpp"

namespace wattbridge::energy {

/// What the options sum by, with "auto" decided.
std::vector<std::string> levels_of(const EnergyOptions& options);
/// Null if the options name no such file.
std::shared_ptr<Groups> groups_of(const EnergyOptions& options);
/// Groups that were given with no `by` are added to the default levels.
Grouping grouping_of(const EnergyOptions& options, std::vector<std::string> levels,
                     std::shared_ptr<Groups> groups);

/// One pass from rows to totals, under the options of `energy`.
class Summation {
 public:
  /// Reads the files that the options name. They must outlive it.
  explicit Summation(const EnergyOptions& options);

  const TimeZone& zone() const { return zone_; }
  /// Whether the user gave it, and it is not UTC for want of one.
  bool has_zone() const { return has_zone_; }
  ModelSelector& models() { return models_; }
  Grouping grouping(std::vector<std::string> levels) const {
    return grouping_of(options_, std::move(levels), groups_);
  }
  /// What the options ask of a rollup, for the caller to add to and pass to `start`.
  RollupOptions rules();
  void start(Grouping grouping, RollupOptions rules) {
    rollup_.emplace(std::move(grouping), std::move(rules));
  }
  /// The samples will be matched by time with this file too.
  void match_with(std::string path, ZoneUse zone_use) {
    matched_files_.emplace_back(std::move(path), zone_use);
  }

  void add(Samples& batch, ZoneUse zone_use);
  Totals finish();

  const Period& data() const { return rollup_->coverage().span; }
  double systematic_j() const { return rollup_->coverage().systematic_j; }
  bool is_simulated() const { return is_simulated_; }
  /// Fills in the notes, the warnings and the span. Throws if `totals` have no energy.
  void describe(const Totals& totals, EnergyReport& report);

 private:
  void describe_span(EnergyReport& report) const;

  const EnergyOptions& options_;
  TimeZone zone_;
  bool has_zone_;
  ModelSelector models_;
  std::shared_ptr<Groups> groups_;
  std::optional<JobSchedule> jobs_;
  std::vector<std::pair<std::string, ZoneUse>> matched_files_;
  WantedColumns labels_;
  Cleaner cleaner_;
  ReadReport cleaning_;
  std::size_t rows_ = 0;
  bool is_simulated_ = false;
  std::optional<Rollup> rollup_;
};

/// Throws unless the totals have some energy, or the options allow that.
void require_energy(const Totals& totals, const EnergyOptions& options,
                    std::vector<std::string> notes = {});

/// Rows in a stream or a table, which can be put through a summation.
class Rows {
 public:
  explicit Rows(SampleReader& reader, ZoneUse zone_use = {})
      : reader_(&reader), zone_use_(zone_use) {}
  Rows(const Samples& table, ZoneUse zone_use) : table_(&table), zone_use_(zone_use) {}

  /// With the range and the zone of the reader, where the options give none.
  EnergyOptions completed(EnergyOptions options) const;
  /// Calls `start` for a summation and feeds it, and does so again with sorted rows if they prove
  /// to be out of order.
  void feed(const EnergyOptions& options, const std::function<Summation&()>& start) const;

 private:
  SampleReader* reader_ = nullptr;
  const Samples* table_ = nullptr;
  ZoneUse zone_use_;
};

}  // namespace wattbridge::energy
