#include "energy/snapshot.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "core/processes.hpp"

namespace wattbridge::energy {
namespace {

void fill_if_missing(double& value, double other) {
  if (is_missing(value)) value = other;
}

bool is_slice(const Tenant& tenant) { return !tenant.owner.slice().empty(); }

bool is_process(const Tenant& tenant) { return !is_missing(tenant.process_util); }

/// The owner of each row, made once for each distinct set of labels.
std::vector<Owner> owners_in(const Samples& batch) {
  const std::vector<std::string> all = batch.column_names();
  std::vector<std::string_view> names(all.begin(), all.end());
  std::erase_if(names, [&](std::string_view name) {
    return batch.text(name) == nullptr || name == column::run ||
           std::ranges::count(board_fields, name, &BoardField::column) > 0;
  });
  const RowKeys keys(batch, names);
  std::vector<std::optional<Owner>> distinct(keys.count);
  std::vector<Owner> owners(batch.size());
  for (std::size_t row = 0; row < batch.size(); ++row) {
    std::optional<Owner>& owner = distinct[keys.of_row[row]];
    if (!owner) {
      Owner::Labels labels;
      for (const std::string_view name : names) labels.emplace(name, batch.text_at(name, row));
      owner.emplace(std::move(labels));
    }
    owners[row] = *owner;
  }
  return owners;
}

void read_numbers(const Samples& batch, std::span<Snapshot> rows) {
  const auto copy = [&](std::string_view name, const auto& store) {
    const auto values = batch.numbers(name);
    for (std::size_t row = 0; row < values.size(); ++row) store(rows[row], values[row]);
  };
  copy(column::elapsed, [](Snapshot& row, double value) { row.time_s = value; });
  copy(column::timestamp, [](Snapshot& row, double value) {
    row.dated = !is_missing(value);
    if (row.dated) row.time_s = value;
  });
  copy(column::power, [](Snapshot& row, double value) { row.power_w = value; });
  copy(column::energy, [](Snapshot& row, double value) { row.energy_j = value; });
  copy(column::power_limit, [](Snapshot& row, double value) { row.limit_w = value; });
  for (const std::string& name : batch.column_names()) {
    if (const std::size_t k = counter_index(name); k < counter_count) {
      copy(name, [&](Snapshot& row, double value) { row.counters.values[k] = value; });
    } else if (is_own_counter(name)) {
      copy(name,
           [&](Snapshot& row, double value) { row.counters.extras.emplace_back(name, value); });
    }
  }
}

}  // namespace

Owner::Owner(Labels labels) {
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  if (labels.empty()) return;
  const auto slice = labels.find(column::slice);
  Shared shared{.slice = slice == labels.end() ? "" : slice->second,
                .is_labelled = labels.size() >
                               labels.count(column::slice) + labels.count(column::slice_profile)};
  shared.labels = std::move(labels);
  shared_ = std::make_shared<Shared>(std::move(shared));
}

const Owner::Labels& Owner::labels() const {
  static const Labels none;
  return shared_ ? shared_->labels : none;
}

std::string_view Owner::operator[](std::string_view name) const {
  const auto found = labels().find(name);
  return found == labels().end() ? std::string_view() : found->second;
}

Owner Owner::with(std::string_view name, std::string value) const {
  Labels changed = labels();
  changed.insert_or_assign(std::string(name), std::move(value));
  return Owner(std::move(changed));
}

bool Owner::operator==(const Owner& other) const {
  return shared_ == other.shared_ || labels() == other.labels();
}

bool Owner::operator<(const Owner& other) const {
  return slice() != other.slice() ? slice() < other.slice() : labels() < other.labels();
}

bool Snapshot::merge(Snapshot row) {
  Tenant& tenant = row.tenants.front();
  // Rows repeat what belongs to the board, so it is taken once and never summed.
  fill_if_missing(power_w, row.power_w);
  fill_if_missing(energy_j, row.energy_j);
  fill_if_missing(limit_w, row.limit_w);
  if (const auto same = std::ranges::find(tenants, tenant.owner, &Tenant::owner);
      same != tenants.end()) {
    // Processes that the labels at hand do not tell apart are one tenant.
    if (!is_process(tenant)) return false;
    same->process_util = std::fmax(same->process_util, 0) + tenant.process_util;
    return true;
  }
  if (tenant.owner == Owner()) std::swap(counters, row.counters);
  for (std::size_t k = 0; k < counter_count; ++k) {
    fill_if_missing(counters.values[k], row.counters.values[k]);
  }
  tenants.push_back(std::move(tenant));
  return true;
}

void Snapshot::complete() {
  if (tenants.size() == 1) return;
  // A row for the whole is no tenant when there are rows for its parts.
  if (std::ranges::any_of(tenants, is_slice)) std::erase_if(tenants, std::not_fn(is_slice));
  if (std::ranges::any_of(tenants, is_process)) std::erase_if(tenants, std::not_fn(is_process));
  std::set<std::string, std::less<>> labelled_slices;
  for (const Tenant& tenant : tenants) {
    if (tenant.owner.is_labelled() && !is_process(tenant))
      labelled_slices.emplace(tenant.owner.slice());
  }
  std::erase_if(tenants, [&](const Tenant& tenant) {
    return !tenant.owner.is_labelled() && labelled_slices.contains(tenant.owner.slice());
  });
  std::ranges::sort(tenants, std::less(), &Tenant::owner);
}

std::vector<Snapshot> RowReader::read(const Samples& batch) {
  std::vector<Snapshot> rows(batch.size());
  read_numbers(batch, rows);
  const std::vector<std::uint32_t> boards = boards_.identify(batch);
  std::vector<Owner> owners = owners_in(batch);
  const TextColumn* runs = batch.text(column::run);
  const auto utils = batch.numbers(column::process_util);
  std::string_view run;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (runs != nullptr && (*runs)[k] != run) run = *runs_.emplace((*runs)[k]).first;
    rows[k].run = run;
    rows[k].board = boards_[boards[k]];
    const Tenant& tenant = rows[k].tenants.emplace_back(
        Tenant{std::move(owners[k]), rows[k].counters, utils.empty() ? missing : utils[k]});
    if (is_slice(tenant)) rows[k].counters = {};
  }
  return rows;
}

}  // namespace wattbridge::energy
