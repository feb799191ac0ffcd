#include "serve/request.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"

namespace wattbridge::serve {
namespace {

double read_timestamp(const JsonField& cell) {
  if (!cell.is_text()) {
    if (const auto seconds = epoch_seconds(cell.number())) return *seconds;
  } else if (const ParsedTime time = parse_time(cell.text());
             time.kind == ParsedTime::Kind::zoned) {
    return time.seconds;
  }
  throw cell.error("must be seconds since 1970, or a time with its zone: 2026-03-01T10:00:00Z");
}

void read_cell(const JsonField& cell, const ColumnSpec& spec, std::size_t row, Samples& rows) {
  if (spec.name == column::timestamp) {
    rows.add_numbers(spec.name)[row] = read_timestamp(cell);
  } else if (spec.role == Role::identity) {
    rows.add_text(spec.name).set(row, cell.is_text() ? cell.text() : std::to_string(cell.count()));
  } else {
    rows.add_numbers(spec.name)[row] = cell.number(spec.min, spec.max);
  }
}

}  // namespace

void refuse_unknown_keys(const JsonField& object, std::initializer_list<std::string_view> known) {
  for (const std::string& key : object.keys()) {
    if (std::ranges::count(known, key) == 0) {
      throw object.error(fmt::format("has the unknown key {}", in_quotes(key)));
    }
  }
}

std::optional<double> optional_number(const JsonField& object, std::string_view key) {
  const auto field = object.find(key);
  return field ? std::optional(field->number()) : std::nullopt;
}

Samples read_rows(const JsonField& array, std::span<const std::string> own_counters) {
  const std::vector<JsonField> items = array.items();
  if (items.empty() || items.size() > max_request_rows) {
    throw array.error("must have from 1 to " + count_of(max_request_rows, "row"));
  }
  Samples rows(items.size());
  for (std::size_t row = 0; row < items.size(); ++row) {
    for (const std::string& name : items[row].keys()) {
      const ColumnSpec* spec = find_column(name);
      if (spec == nullptr && !has_column(own_counters, name)) {
        throw items[row].error(
            fmt::format("has {}, which is no column of the sample table and no input of a model",
                        in_quotes(name)));
      }
      const auto cell = items[row].find(name);
      if (!cell) continue;
      if (spec == nullptr) {
        rows.add_numbers(name)[row] = cell->number();
      } else {
        read_cell(*cell, *spec, row, rows);
      }
    }
  }
  return rows;
}

}  // namespace wattbridge::serve
