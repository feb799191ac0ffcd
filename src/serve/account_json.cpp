#include "serve/account_json.hpp"

#include <algorithm>
#include <array>
#include <limits>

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

template <class Record, std::size_t size>
Json write(const Record& record, const std::array<NumberField<Record>, size>& fields) {
  Json json = Json::object();
  for (const auto& field : fields) json.set(field.key, record.*field.member);
  return json;
}

template <class Record, std::size_t size>
Json write(const Record& record, const std::array<energy::TextField<Record>, size>& fields) {
  Json json = Json::object();
  for (const auto& field : fields) {
    if (!(record.*field.member).empty()) json.set(field.column, record.*field.member);
  }
  return json;
}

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

Json account_to_json(const Account& account) {
  Json meter = write(account.meter, meter_fields);
  meter.set("anchored", account.meter.anchored)
      .set("last", write(account.meter.last, reading_fields))
      .set("held", write(account.meter.held, tally_fields));
  Json idle = Json::array();
  for (const IdleLevel& level : account.idle.levels()) idle.append(write(level, idle_fields));
  Json owners = Json::array();
  for (const auto& owner : account.owners) owners.append(write(owner, energy::owner_fields));
  Json shares = Json::array();
  for (const Series& series : account.series) {
    Json share = write(series, series_fields);
    share.set("share", energy::share_name(series.kind))
        .set("owner", write(series.owner, energy::owner_fields));
    shares.append(std::move(share));
  }
  Json json = write(account.id, energy::board_fields);
  json.set("meter", std::move(meter))
      .set("total", write(account.total, tally_fields))
      .set("idle", std::move(idle))
      .set("owners", std::move(owners))
      .set("shares", std::move(shares));
  return json;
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
