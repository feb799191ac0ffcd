#include "energy/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace wattbridge::energy {
namespace {

double cell(std::span<const double> values, std::size_t row) {
  return values.empty() ? missing : values[row];
}

void fill_if_missing(double& value, double other) {
  if (is_missing(value)) value = other;
}

/// A batch's columns, looked up once.
class RowReader {
 public:
  explicit RowReader(const Samples& batch)
      : run_(batch.text(column::run)),
        timestamp_(batch.numbers(column::timestamp)),
        elapsed_(batch.numbers(column::elapsed)),
        power_(batch.numbers(column::power)),
        energy_(batch.numbers(column::energy)) {
    for (const auto& field : board_fields) board_.push_back(batch.text(field.column));
    for (const auto& field : owner_fields) owner_.push_back(batch.text(field.column));
    for (const ColumnSpec& spec : counter_specs()) counters_.push_back(batch.numbers(spec.name));
    for (const std::string& name : batch.column_names()) {
      if (find_column(name) == nullptr) extras_.emplace_back(name, batch.numbers(name));
    }
  }

  /// The row as a snapshot of its own, with one tenant.
  Snapshot read(std::size_t row) const {
    Snapshot snapshot{.board = texts(board_fields, board_, row),
                      .time_s = cell(timestamp_, row),
                      .power_w = cell(power_, row),
                      .energy_j = cell(energy_, row)};
    if (run_ != nullptr) snapshot.run = (*run_)[row];
    snapshot.dated = !is_missing(snapshot.time_s);
    fill_if_missing(snapshot.time_s, cell(elapsed_, row));
    const Tenant& tenant =
        snapshot.tenants.emplace_back(Tenant{texts(owner_fields, owner_, row), counters(row)});
    if (tenant.owner.slice.empty()) snapshot.counters = tenant.counters;
    return snapshot;
  }

 private:
  template <class Record, std::size_t size>
  static Record texts(const std::array<TextField<Record>, size>& fields,
                      const std::vector<const TextColumn*>& columns, std::size_t row) {
    Record record;
    for (std::size_t k = 0; k < size; ++k) {
      if (columns[k] != nullptr) record.*fields[k].member = (*columns[k])[row];
    }
    return record;
  }

  Counters counters(std::size_t row) const {
    Counters read;
    for (std::size_t k = 0; k < counters_.size(); ++k) read.values[k] = cell(counters_[k], row);
    for (const auto& [name, values] : extras_) read.extras.emplace_back(name, cell(values, row));
    return read;
  }

  const TextColumn* run_;
  std::span<const double> timestamp_;
  std::span<const double> elapsed_;
  std::span<const double> power_;
  std::span<const double> energy_;
  std::vector<const TextColumn*> board_;
  std::vector<const TextColumn*> owner_;
  std::vector<std::span<const double>> counters_;
  std::vector<std::pair<std::string, std::span<const double>>> extras_;
};

bool same_instant(const Snapshot& a, const Snapshot& b) {
  return a.run == b.run && (a.time_s == b.time_s || (is_missing(a.time_s) && is_missing(b.time_s)));
}

/// A row for the whole is no tenant when there are rows for its parts.
void drop_summary_rows(std::vector<Tenant>& tenants) {
  if (tenants.size() == 1) return;
  const auto is_slice = [](const Tenant& tenant) { return !tenant.owner.slice.empty(); };
  if (std::ranges::any_of(tenants, is_slice)) std::erase_if(tenants, std::not_fn(is_slice));

  std::vector<std::string> labelled_slices;
  for (const Tenant& tenant : tenants) {
    if (tenant.owner.is_labelled()) labelled_slices.push_back(tenant.owner.slice);
  }
  std::erase_if(tenants, [&](const Tenant& tenant) {
    return !tenant.owner.is_labelled() &&
           std::ranges::find(labelled_slices, tenant.owner.slice) != labelled_slices.end();
  });
}

}  // namespace

std::string BoardId::key() const { return uuid.empty() ? host + "/" + device : uuid; }

std::string BoardId::description() const {
  if (device.empty()) return uuid.empty() ? "the device" : "device " + in_quotes(uuid);
  return "device " + in_quotes(device) + (host.empty() ? "" : " of " + in_quotes(host));
}

bool Owner::is_labelled() const {
  return !(workload.empty() && job.empty() && kube_namespace.empty() && pod.empty() &&
           container.empty());
}

void SnapshotAssembler::add(const Samples& batch) {
  const RowReader reader(batch);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    Snapshot row = reader.read(index);
    const auto open = open_.find(row.board.key());
    if (open == open_.end()) {
      std::string key = row.board.key();
      open_.emplace(std::move(key), std::move(row));
    } else if (same_instant(open->second, row)) {
      merge(open->second, std::move(row));
    } else {
      emit(std::exchange(open->second, std::move(row)));
    }
  }
}

void SnapshotAssembler::merge(Snapshot& open, Snapshot row) {
  Tenant& tenant = row.tenants.front();
  if (std::ranges::find(open.tenants, tenant.owner, &Tenant::owner) != open.tenants.end()) {
    ++repeated_rows_;
    return;
  }
  // Rows repeat what belongs to the board, so it is taken once and never summed.
  fill_if_missing(open.power_w, row.power_w);
  fill_if_missing(open.energy_j, row.energy_j);
  const bool describes_board = tenant.owner.slice.empty() && !tenant.owner.is_labelled();
  if (describes_board) std::swap(open.counters, row.counters);
  for (std::size_t k = 0; k < open.counters.values.size(); ++k) {
    fill_if_missing(open.counters.values[k], row.counters.values[k]);
  }
  open.tenants.push_back(std::move(tenant));
}

void SnapshotAssembler::emit(Snapshot snapshot) const {
  drop_summary_rows(snapshot.tenants);
  std::ranges::sort(snapshot.tenants, {}, &Tenant::owner);
  sink_(std::move(snapshot));
}

void SnapshotAssembler::finish() {
  while (!open_.empty()) emit(std::move(open_.extract(open_.begin()).mapped()));
}

}  // namespace wattbridge::energy
