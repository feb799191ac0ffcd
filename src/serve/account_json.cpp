#include "serve/account_json.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

namespace wattbridge::serve {
namespace {

using energy::IdleLevel;
using energy::Meter;
using energy::MeterReading;
using energy::Tally;

template <class Record>
struct NumberField {
  std::string_view key;
  double Record::* member;
};

constexpr auto tally_fields = std::to_array<NumberField<Tally>>({
    {"seconds", &Tally::seconds},
    {"gap_s", &Tally::gap_s},
    {"counter_j", &Tally::counter_j},
    {"power_j", &Tally::power_j},
    {"model_j", &Tally::model_j},
});
constexpr auto reading_fields = std::to_array<NumberField<MeterReading>>({
    {"time_s", &MeterReading::time_s},
    {"power_w", &MeterReading::power_w},
});
constexpr auto meter_fields = std::to_array<NumberField<Meter>>({
    {"counter_j", &Meter::counter_j},
    {"before_reset_j", &Meter::before_reset_j},
});
constexpr auto idle_fields = std::to_array<NumberField<IdleLevel>>({
    {"clock_mhz", &IdleLevel::clock_mhz},
    {"watts", &IdleLevel::watts},
    {"variance", &IdleLevel::variance},
    {"weight", &IdleLevel::weight},
});
constexpr auto series_fields = std::to_array<NumberField<Series>>({
    {"joules", &Series::joules},
    {"seen_s", &Series::seen_s},
});

/// Writes JSON straight to text. A tree for every board at every poll would cost a sixth of a poll.
class LineWriter {
 public:
  /// `key` is empty for the outermost object and within an array.
  template <class Body>
  void object(std::string_view key, const Body& body) {
    begin(key) += '{';
    body();
    text_ += '}';
  }

  template <class Items, class Body>
  void objects(std::string_view key, const Items& items, const Body& body) {
    begin(key) += '[';
    for (const auto& item : items) object({}, [&] { body(item); });
    text_ += ']';
  }

  template <class Record, class Fields>
  void members(const Record& record, const Fields& fields) {
    for (const auto& [key, member] : fields) value(key, record.*member);
  }

  // What is missing or empty is left out.
  void value(std::string_view key, double number) {
    if (std::isfinite(number)) begin(key) += fmt::to_string(number);
  }
  void value(std::string_view key, std::string_view text) {
    if (!text.empty()) begin(key) += Json(text).compact_text();
  }
  void value(std::string_view key, bool truth) { begin(key) += truth ? "true" : "false"; }

  std::string take() { return std::move(text_); }

 private:
  std::string& begin(std::string_view key) {
    if (!text_.empty() && text_.back() != '{' && text_.back() != '[') text_ += ',';
    return key.empty() ? text_ : text_.append("\"").append(key).append("\":");
  }

  std::string text_;
};

template <class Record, std::size_t size>
Record read(const JsonField& json, const std::array<NumberField<Record>, size>& fields) {
  Record record;
  for (const auto& field : fields) {
    // Only what starts out missing may be missing.
    if (is_missing(record.*field.member) && !json.find(field.key)) continue;
    record.*field.member = json[field.key].number(0, std::numeric_limits<double>::max());
  }
  return record;
}

template <class Record, std::size_t size>
Record read(const JsonField& json, const std::array<energy::TextField<Record>, size>& fields) {
  Record record;
  for (const auto& field : fields) {
    if (const auto text = json.find(field.column)) record.*field.member = text->text();
  }
  return record;
}

Series read_series(const JsonField& json) {
  Series series = read(json, series_fields);
  const auto* name = std::ranges::find(energy::share_names, json["share"].text());
  if (name == energy::share_names.end()) throw json["share"].error("is no kind of share");
  series.kind = static_cast<energy::ShareKind>(name - energy::share_names.begin());
  series.owner = read(json["owner"], energy::owner_fields);
  return series;
}

}  // namespace

std::string account_to_json(const Account& account) {
  LineWriter line;
  line.object({}, [&] {
    line.members(account.id, energy::board_fields);
    line.object("meter", [&] {
      line.members(account.meter, meter_fields);
      line.value("anchored", account.meter.anchored);
      line.object("last", [&] { line.members(account.meter.last, reading_fields); });
      line.object("held", [&] { line.members(account.meter.held, tally_fields); });
    });
    line.object("total", [&] { line.members(account.total, tally_fields); });
    line.objects("idle", account.idle.levels(),
                 [&](const IdleLevel& level) { line.members(level, idle_fields); });
    line.objects("owners", account.owners,
                 [&](const energy::Owner& owner) { line.members(owner, energy::owner_fields); });
    line.objects("shares", account.series, [&](const Series& series) {
      line.members(series, series_fields);
      line.value("share", energy::share_name(series.kind));
      line.object("owner", [&] { line.members(series.owner, energy::owner_fields); });
    });
  });
  return line.take();
}

Account account_from_json(const JsonField& json) {
  const JsonField meter = json["meter"];
  Account account{.id = read(json, energy::board_fields),
                  .meter = read(meter, meter_fields),
                  .total = read(json["total"], tally_fields)};
  account.meter.anchored = meter["anchored"].boolean() && !is_missing(account.meter.counter_j);
  account.meter.last = read(meter["last"], reading_fields);
  account.meter.held = read(meter["held"], tally_fields);
  if (is_missing(account.seen_s())) throw meter["last"].error("has no time_s");

  std::vector<IdleLevel> levels;
  for (const JsonField& level : json["idle"].items()) levels.push_back(read(level, idle_fields));
  account.idle = energy::IdleTable(std::move(levels));
  for (const JsonField& owner : json["owners"].items()) {
    account.owners.push_back(read(owner, energy::owner_fields));
  }
  for (const JsonField& share : json["shares"].items()) {
    account.series.push_back(read_series(share));
  }
  account.publish();
  return account;
}

}  // namespace wattbridge::serve
