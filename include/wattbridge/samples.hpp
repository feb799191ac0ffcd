#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace wattbridge {

/// A number that was not measured. Missing is never zero.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

inline bool is_missing(double value) { return std::isnan(value); }

/// A dictionary-coded column of text. Code 0 is the empty text, which stands for missing.
class TextColumn {
 public:
  std::size_t size() const { return codes_.size(); }
  std::string_view operator[](std::size_t row) const { return dictionary_[codes_[row]]; }

  /// Equal codes mean equal text within this column only, not across batches.
  std::span<const std::uint32_t> codes() const { return codes_; }
  /// The text of each code. It may hold entries that no row uses.
  std::span<const std::string> dictionary() const { return dictionary_; }

  /// The code of `text`, which is added to the dictionary if new.
  std::uint32_t intern(std::string_view text);
  void set_code(std::size_t row, std::uint32_t code) { codes_[row] = code; }
  void set(std::size_t row, std::string_view text) { set_code(row, intern(text)); }
  void fill(std::string_view text);

 private:
  friend class Samples;
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::uint32_t> codes_;
  std::vector<std::string> dictionary_{""};
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> index_;
};

/// A table of samples, stored by column. Every column is optional; see schema.hpp for their names.
///
/// Views of a column stay valid while other columns are added, but not once rows are.
class Samples {
 public:
  Samples() = default;
  explicit Samples(std::size_t rows) : rows_(rows) {}

  std::size_t size() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  bool has(std::string_view name) const;
  /// The schema's columns in the schema's order, then the others by name.
  std::vector<std::string> column_names() const;

  /// One value per row, or an empty span if there is no such column of numbers.
  std::span<const double> numbers(std::string_view name) const;
  /// Null if there is no such column of text.
  const TextColumn* text(std::string_view name) const;
  /// One cell, which is missing if the column is absent. Loops should hold on to the column.
  double number_at(std::string_view name, std::size_t row) const;
  std::string_view text_at(std::string_view name, std::size_t row) const;

  /// The column to write to. A new one starts out missing in every row.
  std::span<double> add_numbers(std::string_view name);
  TextColumn& add_text(std::string_view name);
  /// Copies in a whole column. The first column of an empty table sets its size.
  void set_numbers(std::string_view name, std::span<const double> values);
  void remove(std::string_view name);

  /// New rows are missing in every column.
  void resize(std::size_t rows);
  /// Drops the rows and the dictionaries, and keeps the columns and their memory for reuse.
  void clear();
  /// Adds the rows of `other`. Columns that either side lacks are missing there.
  void append(const Samples& other);
  /// A copy of the given rows, in the order given.
  Samples select(std::span<const std::size_t> rows) const;

  /// Whether the rows are to be taken as they are. A reader says so of those that it gives, also
  /// with `keep_dropouts`. Any other table is cleaned like a log before it is used.
  bool is_clean() const { return is_clean_; }
  void set_clean(bool is_clean) { is_clean_ = is_clean; }
  /// Whether `run` only names the file that a row was read from, as it does by default.
  bool runs_are_files() const { return runs_are_files_; }
  void set_runs_are_files(bool are_files) { runs_are_files_ = are_files; }

 private:
  bool is_clean_ = false;
  bool runs_are_files_ = false;
  std::size_t rows_ = 0;
  std::map<std::string, std::vector<double>, std::less<>> numbers_;
  std::map<std::string, TextColumn, std::less<>> texts_;
};

/// A stream of samples in bounded batches, from a file, a pipe, a server or a live GPU.
/// Where the batches are cut never changes a result.
class SampleReader {
 public:
  virtual ~SampleReader() = default;

  /// Every column that a batch may hold, known before the first batch.
  virtual std::vector<std::string> columns() const = 0;

  /// Replaces `batch` with the next rows, at least one. Returns false at the end.
  virtual bool next(Samples& batch) = 0;

  /// Sentences for the user on what was ignored, changed or assumed so far.
  virtual std::vector<std::string> notes() const { return {}; }
  /// Those of them that only say how the input was laid out, or concern what is not asked about.
  virtual std::vector<std::string> routine_notes() const { return {}; }
};

/// All the remaining rows of `reader` in one table.
Samples collect(SampleReader& reader);

/// How counters were aligned with the power sensor for fitting. Zero means not at all.
struct Preprocessing {
  double window_s = 0;  ///< The sensor averages over this long.
  double lag_s = 0;     ///< The end of that window is this long before the reading.
};

}  // namespace wattbridge
