#pragma once

// What the headings, metrics and fields of other tools are in the sample table.

#include <optional>
#include <string>
#include <string_view>

#include "core/columns.hpp"
#include "core/units.hpp"

namespace wattbridge {

/// Whose names these are. It matters where tools use one name for different things.
enum class Dialect {
  table,
  dcgm,
  nvidia_smi,
  nvidia_smi_dmon,
  amd_smi_metric,
  amd_smi_monitor,
  amd_exporter,
  xpu_smi,
};

/// What the cells must show before a name is believed.
enum class Proof {
  none,
  gpu_name,       ///< "name" and "model" may as well be a workload's.
  device_index,   ///< "id" may as well number the rows.
  whole_numbers,  ///< An energy counter in mJ, unlike a run's mean energy under the same name.
  clock,          ///< "time" may as well be a duration.
};

struct ColumnMatch {
  const ColumnSpec* spec = nullptr;
  /// Of two names for one column, the lower rank is the better source.
  int rank = 0;
  Scale scale{};
  bool has_unit = false;       ///< Whether the name says what `scale` is.
  std::string unknown_unit{};  ///< What stood in brackets, if that is no unit of the column.
  Proof proof = Proof::none;
};

/// The column that a heading stands for, whatever its case, punctuation and unit.
std::optional<ColumnMatch> match_column(std::string_view heading, Dialect dialect);

/// The unit that a heading gives, in brackets or as its last word, for a column chosen by the user.
std::optional<Scale> heading_scale(std::string_view heading, Unit target);

}  // namespace wattbridge
