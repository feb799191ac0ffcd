#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/boards.hpp"
#include "core/counters.hpp"
#include "core/few.hpp"

namespace wattbridge::energy {

/// The number of a board's device file, by which Slurm knows it.
inline constexpr std::string_view minor_number_label = "minor_number";

/// Who holds a board or a slice of it: every text of a row but the board's name and the run.
/// It is cheap to copy.
class Owner {
 public:
  using Labels = std::map<std::string, std::string, std::less<>>;

  Owner() = default;
  /// Empty values are left out.
  explicit Owner(Labels labels);

  const Labels& labels() const;
  /// Empty if there is no such label.
  std::string_view operator[](std::string_view name) const;
  std::string_view slice() const { return shared_ ? shared_->slice : std::string_view(); }
  /// Whether anything but the slice is named.
  bool is_labelled() const { return shared_ && shared_->is_labelled; }
  /// With those of `more` that it lacks.
  Owner with(const Labels& more) const;
  /// Only its place on the board.
  Owner without_names() const;

  bool operator==(const Owner& other) const {
    return shared_ == other.shared_ || labels() == other.labels();
  }
  /// By slice first.
  bool operator<(const Owner& other) const;

 private:
  struct Shared {
    Labels labels;
    std::string slice;
    bool is_labelled;
  };
  std::shared_ptr<const Shared> shared_;
};

struct Tenant {
  Owner owner{};
  Counters counters{};  ///< Relative to the slice, where there is one.
  /// For processes, their measured share of the board's time, in percent.
  double process_util = missing;
};

/// One board at one time: all the rows of the sample table that share the two.
struct Snapshot {
  BoardRegistry::Name board{};
  std::string_view run{};
  double time_s = missing;
  bool dated = false;  ///< Whether the time counts from 1970, and not from the start of a log.
  double power_w = missing;
  double energy_j = missing;
  /// The time that a log's first row covers, and the counter's rise in it.
  double lead_s = missing;
  double lead_j = missing;
  double limit_w = missing;
  double tdp_w = missing;  ///< Of its part, for whoever knows that to fill in.
  Counters counters{};
  /// At least one. Those with the same slice, or with none, take turns on it.
  Few<Tenant> tenants{};

  /// Takes in another row of this board and time.
  void merge(Snapshot&& row);
  /// Puts the tenants in order, once all rows are in. Returns how many rows repeated an owner.
  std::size_t complete();
};

/// Turns rows into snapshots of one tenant each, which must not outlive it.
class RowReader {
 public:
  /// One board's rows follow each other, in their own order, so that its state stays in the cache.
  void read(const Samples& batch, const std::function<void(Snapshot&&)>& sink);
  std::size_t names() const { return boards_.size(); }

 private:
  std::vector<Owner> owners_of(const Samples& batch, const RowKeys& keys,
                               std::span<const std::string_view> names);

  BoardRegistry boards_;
  std::set<std::string, std::less<>> runs_;
  std::set<Owner> owners_;  ///< Those of the last batch, since copies of one compare fastest.
};

}  // namespace wattbridge::energy
