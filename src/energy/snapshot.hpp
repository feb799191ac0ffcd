#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/counters.hpp"

namespace wattbridge::energy {

/// A text member and the column of the sample table that it holds.
template <class Record>
struct TextField {
  std::string_view column;
  std::string Record::* member;
};

struct BoardId {
  std::string host{};
  std::string gpu{};
  std::string device{};
  std::string uuid{};

  /// The UUID, or else the host and the index. Under Kubernetes a board's "host" can change.
  std::string key() const;
  /// For messages, such as device "0" of "node7".
  std::string description() const;
};

inline constexpr std::array<TextField<BoardId>, 4> board_fields = {{
    {column::host, &BoardId::host},
    {column::gpu, &BoardId::gpu},
    {column::device, &BoardId::device},
    {column::device_uuid, &BoardId::uuid},
}};

/// Who holds a board, or a slice of it.
struct Owner {
  std::string slice{};
  std::string slice_profile{};
  std::string workload{};
  std::string job{};
  std::string kube_namespace{};
  std::string pod{};
  std::string container{};

  /// Whether anything but the slice is named.
  bool is_labelled() const;
  auto operator<=>(const Owner&) const = default;
};

inline constexpr std::array<TextField<Owner>, 7> owner_fields = {{
    {column::slice, &Owner::slice},
    {column::slice_profile, &Owner::slice_profile},
    {column::workload, &Owner::workload},
    {column::job, &Owner::job},
    {column::kube_namespace, &Owner::kube_namespace},
    {column::pod, &Owner::pod},
    {column::container, &Owner::container},
}};

struct Tenant {
  Owner owner{};
  Counters counters{};  ///< Relative to the slice, where there is one.
};

/// One board at one time: all the rows of the sample table that share the two.
struct Snapshot {
  BoardId board{};
  std::string run{};
  double time_s = missing;
  bool dated = false;  ///< Whether the time counts from 1970, and not from the start of a log.
  double power_w = missing;
  double energy_j = missing;
  Counters counters{};
  /// At least one. Those with the same slice, or with none, take turns on it.
  std::vector<Tenant> tenants{};
};

/// Gathers rows into snapshots, wherever the batches are cut and however boards are interleaved.
class SnapshotAssembler {
 public:
  using Sink = std::function<void(Snapshot)>;

  explicit SnapshotAssembler(Sink sink) : sink_(std::move(sink)) {}

  /// A snapshot goes to the sink once its board has a row of another time or run.
  void add(const Samples& batch);
  /// Sends the snapshots that are still open.
  void finish();

  /// Rows that were left out, since their board, time and owner had been seen already.
  std::size_t repeated_rows() const { return repeated_rows_; }

 private:
  void merge(Snapshot& open, Snapshot row);
  void emit(Snapshot snapshot) const;

  Sink sink_;
  std::map<std::string, Snapshot> open_;
  std::size_t repeated_rows_ = 0;
};

}  // namespace wattbridge::energy
