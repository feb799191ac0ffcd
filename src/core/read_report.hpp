#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/time_zone.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/read_options.hpp"

namespace wattbridge {

/// What reading found, assumed and changed, summed over all its inputs.
class ReadReport {
 public:
  /// A kind of change, worded as "VERB 12 NOUNs REST: power_w 10, sm_active 2".
  struct Change {
    std::string_view verb;
    std::string_view noun;
    std::string_view rest;
    bool is_routine = false;  ///< See `routine_notes`.
  };

  void add_input(std::string_view format) { ++formats_[std::string(format)]; }
  /// A column was taken from a heading that is not its own name.
  void add_renamed(std::string_view heading, std::string_view column);
  void add_ignored(std::string_view heading);
  /// A sentence to say once, however many inputs give rise to it.
  void add_remark(std::string sentence);
  void add_routine_remark(std::string sentence);
  /// `change` must outlive the report. `column` may be empty.
  void count(const Change& change, std::string_view column = {}, std::size_t times = 1);
  /// Shows the first case of a change after its count.
  void add_example(const Change& change, std::string example);
  /// Throws `error` if `is_strict`, and otherwise counts it as a case of `change`.
  void refuse_or_count(const Change& change, const Error& error, bool is_strict);
  void add_zone_use(ZoneUse use);
  /// Adds all that `other` holds, and empties it.
  void take(ReadReport& other);

  /// Of the times read so far.
  ZoneUse zone_use() const { return zone_use_; }
  /// The number of inputs in each format.
  const std::map<std::string, std::size_t>& formats() const { return formats_; }
  /// Each as "HEADING as COLUMN".
  const std::vector<std::string>& renamed() const { return renamed_; }
  const std::vector<std::string>& ignored() const { return ignored_; }
  /// The remarks, then a sentence for each kind of change.
  std::vector<std::string> findings() const;
  /// All of it in brief, as `SampleReader::notes` gives it.
  std::vector<std::string> notes() const;
  /// Those of the notes that could not change a reader's mind: they say how the input was laid out,
  /// or concern only what the question does not use.
  std::vector<std::string> routine_notes(bool uses_activity, bool uses_zone) const;

 private:
  struct Tally {
    const Change* change;
    std::map<std::string, std::size_t, std::less<>> by_column;
    std::string example;

    std::string sentence() const;
  };

  Tally& tally_of(const Change& change);
  std::vector<std::string> layout_notes() const;

  std::map<std::string, std::size_t> formats_;
  std::vector<std::string> renamed_;
  std::vector<std::string> ignored_;
  std::vector<std::string> remarks_;
  std::vector<std::string> routine_remarks_;  ///< They are among `remarks_` too.
  std::vector<Tally> tallies_;
  ZoneUse zone_use_;
};

/// The format of a table whose columns have their own names, which needs no note.
inline constexpr std::string_view sample_table_format = "sample table";

/// What the parsers and the stages of one reading share.
struct ReadContext {
  ReadOptions options{};
  ReadReport report{};
  /// Leaves the rules of parts, slices and dropouts to a caller that first puts the rows in order.
  bool is_raw = false;
  /// For each large delimited file, or 0 for one a core. It changes no result.
  std::size_t threads = 1;
};

}  // namespace wattbridge
