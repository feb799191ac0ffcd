#include "core/read_report.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// Bounds the memory that an input of ever new names can take.
constexpr std::size_t max_listed = 4096;
constexpr std::string_view assumed_utc_remark =
    "took times with no zone as UTC; if not, pass --time-zone";

void add_once(std::vector<std::string>& items, std::string item) {
  if (items.size() < max_listed && std::ranges::find(items, item) == items.end()) {
    items.push_back(std::move(item));
  }
}

std::string first_few(std::span<const std::string> items, std::size_t shown) {
  if (items.size() <= shown) return join(items);
  return fmt::format("{} and {} more, which `wattbridge inspect` lists", join(items.first(shown)),
                     items.size() - shown);
}

}  // namespace

void ReadReport::add_renamed(std::string_view heading, std::string_view column) {
  add_once(renamed_, fmt::format("{} as {}", printable(heading), column));
}

void ReadReport::add_ignored(std::string_view heading) {
  add_once(ignored_, printable(heading.substr(0, 200)));
}

void ReadReport::add_remark(std::string sentence) { add_once(remarks_, std::move(sentence)); }

void ReadReport::add_routine_remark(std::string sentence) {
  add_remark(sentence);
  add_once(routine_remarks_, std::move(sentence));
}

void ReadReport::add_zone_use(ZoneUse use) {
  if (use.assumed_utc && !zone_use_.assumed_utc) add_remark(std::string(assumed_utc_remark));
  zone_use_.has_zone |= use.has_zone;
  zone_use_.assumed_utc |= use.assumed_utc;
}

void ReadReport::take(ReadReport& other) {
  ReadReport taken = std::exchange(other, {});
  for (const auto& [format, inputs] : taken.formats_) formats_[format] += inputs;
  for (const auto list : {&ReadReport::renamed_, &ReadReport::ignored_, &ReadReport::remarks_,
                          &ReadReport::routine_remarks_}) {
    for (std::string& item : taken.*list) add_once(this->*list, std::move(item));
  }
  for (Tally& tally : taken.tallies_) {
    for (const auto& [column, times] : tally.by_column) count(*tally.change, column, times);
    add_example(*tally.change, std::move(tally.example));
  }
  add_zone_use(taken.zone_use_);
}

ReadReport::Tally& ReadReport::tally_of(const Change& change) {
  const auto found = std::ranges::find(tallies_, &change, &Tally::change);
  return found != tallies_.end() ? *found : tallies_.emplace_back(Tally{&change, {}, {}});
}

void ReadReport::add_example(const Change& change, std::string example) {
  if (Tally& tally = tally_of(change); tally.example.empty()) tally.example = std::move(example);
}

void ReadReport::count(const Change& change, std::string_view column, std::size_t times) {
  if (times == 0) return;
  auto& by_column = tally_of(change).by_column;
  auto entry = by_column.find(column);
  if (entry == by_column.end()) entry = by_column.emplace(column, 0).first;
  entry->second += times;
}

void ReadReport::refuse_or_count(const Change& change, const Error& error, bool is_strict) {
  if (is_strict) throw Error(error);
  count(change);
  add_example(change, std::string(error.cause()));
}

std::string ReadReport::Tally::sentence() const {
  std::size_t total = 0;
  std::vector<std::string> parts;
  for (const auto& [name, times] : by_column) {
    total += times;
    if (name.empty()) continue;
    parts.push_back(by_column.size() == 1 ? name : fmt::format("{} {}", name, times));
  }
  return fmt::format("{} {}{}{}{}{}{}", change->verb, count_of(total, change->noun),
                     change->rest.empty() ? "" : " ", change->rest, parts.empty() ? "" : ": ",
                     printable(join(parts)), example.empty() ? "" : ". The first: " + example);
}

std::vector<std::string> ReadReport::findings() const {
  std::vector<std::string> sentences = remarks_;
  for (const Tally& tally : tallies_) sentences.push_back(tally.sentence());
  // Stages meet their first case in an order that depends on where batches are cut.
  std::sort(sentences.begin() + std::ssize(remarks_), sentences.end());
  return sentences;
}

std::vector<std::string> ReadReport::layout_notes() const {
  std::vector<std::string> sentences;
  for (const auto& [format, inputs] : formats_) {
    if (format == sample_table_format) continue;
    sentences.push_back(fmt::format("read {} as {}", count_of(inputs, "input"), format));
  }
  if (!renamed_.empty()) sentences.push_back("took " + first_few(renamed_, 12));
  if (!ignored_.empty()) {
    sentences.push_back(
        fmt::format("ignored {}: {}", count_of(ignored_.size(), "column"), first_few(ignored_, 8)));
  }
  return sentences;
}

std::vector<std::string> ReadReport::notes() const {
  std::vector<std::string> sentences = layout_notes();
  for (std::string& sentence : findings()) sentences.push_back(std::move(sentence));
  return sentences;
}

std::vector<std::string> ReadReport::routine_notes(bool uses_activity, bool uses_zone) const {
  std::vector<std::string> sentences = layout_notes();
  sentences.insert(sentences.end(), routine_remarks_.begin(), routine_remarks_.end());
  if (zone_use_.assumed_utc && !uses_zone) sentences.emplace_back(assumed_utc_remark);
  const auto is_unused = [&](const auto& counted) {
    const ColumnSpec* spec = find_column(counted.first);
    return !uses_activity && spec != nullptr && spec->role == Role::counter;
  };
  for (const Tally& tally : tallies_) {
    if (tally.change->is_routine || std::ranges::all_of(tally.by_column, is_unused))
      sentences.push_back(tally.sentence());
  }
  return sentences;
}

}  // namespace wattbridge
