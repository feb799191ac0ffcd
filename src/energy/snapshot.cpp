#include "energy/snapshot.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/lead.hpp"
#include "core/processes.hpp"

namespace wattbridge::energy {
namespace {

void fill_if_missing(double& value, double other) {
  if (is_missing(value)) value = other;
}

bool is_name(const Owner::Labels::value_type& label) {
  return label.first != column::slice && label.first != column::slice_profile &&
         label.first != minor_number_label;
}

bool is_slice(const Tenant& tenant) { return !tenant.owner.slice().empty(); }

bool is_process(const Tenant& tenant) { return !is_missing(tenant.process_util); }

std::vector<std::string_view> owner_columns(const Samples& batch,
                                            std::span<const std::string> all) {
  std::vector<std::string_view> names(all.begin(), all.end());
  std::erase_if(names, [&](std::string_view name) {
    return batch.text(name) == nullptr || name == column::run ||
           std::ranges::count(board_fields, name, &BoardField::column) > 0;
  });
  return names;
}

/// The columns of a batch that have a place in a snapshot.
class Numbers {
 public:
  Numbers(const Samples& batch, std::span<const std::string> names)
      : stamps_(batch.numbers(column::timestamp)) {
    for (const auto& [name, member] : {std::pair{column::elapsed, &Snapshot::time_s},
                                       {column::power, &Snapshot::power_w},
                                       {column::energy, &Snapshot::energy_j},
                                       {column::lead_time, &Snapshot::lead_s},
                                       {column::lead_energy, &Snapshot::lead_j},
                                       {column::power_limit, &Snapshot::limit_w}}) {
      if (!batch.numbers(name).empty()) members_.emplace_back(member, batch.numbers(name));
    }
    for (const std::string& name : names) {
      const auto values = batch.numbers(name);
      if (values.empty()) continue;
      if (const std::size_t k = counter_index(name); k < counter_count) {
        counters_.emplace_back(k, values);
      } else if (is_own_counter(name)) {
        extras_.emplace_back(name, values);
      }
    }
  }

  void fill(Snapshot& snapshot, std::size_t row) const {
    for (const auto& [member, values] : members_) snapshot.*member = values[row];
    for (const auto& [k, values] : counters_) snapshot.counters.values[k] = values[row];
    for (const auto& [name, values] : extras_)
      snapshot.counters.extras.emplace_back(name, values[row]);
    snapshot.dated = !stamps_.empty() && !is_missing(stamps_[row]);
    if (snapshot.dated) snapshot.time_s = stamps_[row];
  }

 private:
  using Values = std::span<const double>;
  Values stamps_;
  std::vector<std::pair<double Snapshot::*, Values>> members_;
  std::vector<std::pair<std::size_t, Values>> counters_;
  std::vector<std::pair<std::string_view, Values>> extras_;
};

/// The rows in the order of their keys, and otherwise as they came.
std::vector<std::uint32_t> ordered_by(std::span<const std::uint32_t> keys, std::size_t count) {
  std::vector<std::uint32_t> starts(count + 1);
  for (const std::uint32_t key : keys) ++starts[key + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> rows(keys.size());
  for (std::uint32_t row = 0; row < keys.size(); ++row) rows[starts[keys[row]]++] = row;
  return rows;
}

}  // namespace

Owner::Owner(Labels labels) {
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  if (labels.empty()) return;
  const auto slice = labels.find(column::slice);
  Shared shared{.slice = slice == labels.end() ? "" : slice->second,
                .is_labelled = std::ranges::any_of(labels, is_name)};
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

Owner Owner::with(const Labels& more) const {
  Labels changed = labels();
  changed.insert(more.begin(), more.end());
  return Owner(std::move(changed));
}

Owner Owner::without_names() const {
  Labels place = labels();
  std::erase_if(place, is_name);
  return Owner(std::move(place));
}

bool Owner::operator<(const Owner& other) const {
  return slice() != other.slice() ? slice() < other.slice() : labels() < other.labels();
}

void Snapshot::merge(Snapshot&& row) {
  Tenant& tenant = row.tenants.front();
  // Rows repeat what belongs to the board, so it is taken once and never summed.
  fill_if_missing(power_w, row.power_w);
  fill_if_missing(energy_j, row.energy_j);
  fill_if_missing(lead_s, row.lead_s);
  fill_if_missing(lead_j, row.lead_j);
  fill_if_missing(limit_w, row.limit_w);
  if (tenant.owner == Owner() && tenants[0].owner != Owner()) std::swap(counters, row.counters);
  for (std::size_t k = 0; k < counter_count; ++k) {
    fill_if_missing(counters.values[k], row.counters.values[k]);
  }
  tenants.push_back(std::move(tenant));
}

std::size_t Snapshot::complete() {
  if (tenants.size() == 1) return 0;
  std::stable_sort(tenants.begin(), tenants.end(),
                   [](const Tenant& a, const Tenant& b) { return a.owner < b.owner; });
  std::size_t repeated = 0;
  for (std::size_t k = tenants.size() - 1; k > 0; --k) {
    Tenant& first = tenants[k - 1];
    if (first.owner != tenants[k].owner) continue;
    // Processes that the labels at hand do not tell apart are one tenant.
    if (is_process(tenants[k])) {
      first.process_util = std::fmax(first.process_util, 0) + tenants[k].process_util;
    } else {
      ++repeated;
    }
  }
  const auto repeats = std::ranges::unique(tenants, {}, &Tenant::owner);
  tenants.erase(repeats.begin(), repeats.end());
  // A row for the whole is no tenant when there are rows for its parts.
  const auto drop = [this](const auto& is_unwanted) {
    tenants.erase(std::remove_if(tenants.begin(), tenants.end(), is_unwanted), tenants.end());
  };
  if (std::ranges::any_of(tenants, is_slice)) drop(std::not_fn(is_slice));
  if (std::ranges::any_of(tenants, is_process)) drop(std::not_fn(is_process));
  std::set<std::string, std::less<>> labelled_slices;
  for (const Tenant& tenant : tenants) {
    if (tenant.owner.is_labelled() && !is_process(tenant))
      labelled_slices.emplace(tenant.owner.slice());
  }
  drop([&](const Tenant& tenant) {
    return !tenant.owner.is_labelled() && labelled_slices.contains(tenant.owner.slice());
  });
  return repeated;
}

/// The owner for each of the keys.
std::vector<Owner> RowReader::owners_of(const Samples& batch, const RowKeys& keys,
                                        std::span<const std::string_view> names) {
  const std::set<Owner> earlier = std::exchange(owners_, {});
  std::vector<Owner> owners(keys.count);
  std::vector<char> is_made(keys.count);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const std::uint32_t key = keys.of_row[row];
    if (std::exchange(is_made[key], 1) != 0) continue;
    Owner::Labels labels;
    for (const std::string_view name : names) labels.emplace(name, batch.text_at(name, row));
    const Owner owner(std::move(labels));
    const auto known = earlier.find(owner);
    owners[key] = *owners_.insert(known == earlier.end() ? owner : *known).first;
  }
  return owners;
}

void RowReader::read(const Samples& batch, const std::function<void(Snapshot&&)>& sink) {
  const std::vector<std::string> names = batch.column_names();
  const Numbers numbers(batch, names);
  const std::vector<std::string_view> labels = owner_columns(batch, names);
  const RowKeys keys(batch, labels);
  const std::vector<Owner> owners = owners_of(batch, keys, labels);
  const std::vector<std::uint32_t> boards = boards_.identify(batch);
  std::vector<std::uint32_t> ids(boards.size());
  std::ranges::transform(boards, ids.begin(), [&](auto number) { return boards_[number]->id; });
  const TextColumn* runs = batch.text(column::run);
  const auto utils = batch.numbers(column::process_util);
  std::string_view run;
  for (const std::uint32_t k : ordered_by(ids, boards_.size())) {
    if (runs != nullptr && (*runs)[k] != run) run = *runs_.emplace((*runs)[k]).first;
    Snapshot row;
    row.board = boards_[boards[k]];
    row.run = run;
    numbers.fill(row, k);
    const Tenant& tenant = row.tenants.emplace_back(owners[keys.of_row[k]], row.counters,
                                                    utils.empty() ? missing : utils[k]);
    if (is_slice(tenant)) row.counters = {};
    sink(std::move(row));
  }
}

}  // namespace wattbridge::energy
