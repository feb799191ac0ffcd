// What the command line and Python need of `sum_energy`, beyond the public header.
#pragma once

#include "core/time_zone.hpp"
#include "io/json.hpp"
#include "wattbridge/energy.hpp"
#include "wattbridge/read_options.hpp"

namespace wattbridge {

/// `reading`, told to keep the columns that the sum needs.
ReadOptions reading_for(const EnergyOptions& options, ReadOptions reading = {});

/// `sum_energy` for a table whose times may have been given no zone.
EnergyReport sum_table(const Samples& samples, const EnergyOptions& options, ZoneUse zone_use);

Json rows_json(const Samples& table, std::span<const std::string> columns);
Json span_json(const Span& span);

}  // namespace wattbridge
