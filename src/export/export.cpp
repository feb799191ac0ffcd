#include "wattbridge/export.hpp"

#include <array>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "export/exported_file.hpp"
#include "export/heads_to_c.hpp"
#include "export/methods.hpp"
#include "io/output.hpp"
#include "model/estimator.hpp"
#include "model/headed_model.hpp"
#include "model/inputs.hpp"
#include "model/row_flags.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge {
namespace {

using c_export::CSource;
using c_export::literal;

constexpr std::string_view first_line = "/* A GPU power model, written by `wattbridge export`.";

constexpr std::string_view usage = R"c( Do not edit it.

   This is C99 and needs only libm: cc -O2 -c FILE.c. To use it from another file, in C or C++:

       #define wb_DECLARATIONS_ONLY
       #include "FILE.c"

   Each row is taken as it is given. Unlike `wattbridge predict` on a log, this converts no units,
   does not clear a profiler's false zeros, and does not average rows to match a slow sensor. */

#ifndef wb_DECLARED
#define wb_DECLARED
)c";
constexpr std::string_view interface_code =
#include "export/runtime/interface.inc"
    ;
constexpr std::string_view end_of_declarations = R"c(
#ifdef __cplusplus
}
#endif
#endif

#ifndef wb_DECLARATIONS_ONLY
)c";
constexpr std::string_view preamble_code =
#include "export/runtime/preamble.inc"
    ;
constexpr std::string_view predict_code =
#include "export/runtime/predict.inc"
    ;

static_assert(flag::missing_counter == 1 && flag::out_of_range == 2 && flag::no_counters == 4 &&
                  flag::no_labels == 16 && flag::no_head == 32768,
              "runtime/interface.inc has the same bits");

std::string_view unit_phrase(Unit unit) {
  switch (unit) {
    case Unit::ratio:
      return "from 0 to 1";
    case Unit::percent:
      return "in percent";
    case Unit::bytes_per_second:
      return "in bytes a second";
    case Unit::megahertz:
      return "in MHz";
    case Unit::mebibytes:
      return "in MiB";
    case Unit::celsius:
      return "in degrees Celsius";
    default:
      return "as in the sample table";
  }
}

/// Only the schema's own names and words reach this code.
void declare_inputs(CSource& source, std::span<const ModelInput> inputs) {
  source.code("\n/* Where each reading goes in `inputs`. */\nenum {\n");
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (is_own_counter(inputs[k].name)) {
      source.code(fmt::format("  /* {} is a column of your own: see wb_find_input. */\n", k));
      continue;
    }
    const ColumnSpec& spec = *find_column(inputs[k].name);
    source.code(fmt::format("  wb_{} = {}, /* {}, {} */\n", spec.name, k, spec.meaning,
                            unit_phrase(spec.unit)));
  }
  source.code(fmt::format("  wb_input_count = {}\n}};\n", inputs.size()));
}

void write_common_tables(CSource& source, const Model& model) {
  const ModelInfo& info = model.info();
  source.code("\n");
  source.text("model_id", model.id());
  source.text("gpu_name", info.gpu.name);
  source.texts("input_names", names_of(info.inputs));
  const RowFlagger flagger(info.inputs);
  std::vector<std::string> rules;
  for (const auto& [low, high, suffices] : flagger.rules()) {
    rules.push_back(fmt::format("{{{}, {}, {:d}}}", literal(low), literal(high), suffices));
  }
  source.array("struct wb_rule", "rules", rules);
  source.integer("standing_flags", info.origin.labels == 0 ? flag::no_labels : 0);
  source.number("z_90", z_90);
  source.number("usual_limit_w", estimator_in(model).limit_w());
}

}  // namespace

std::string exported_source(const Model& model, const ExportOptions& options) {
  CSource source(options.name);
  source.code(first_line);
  source.code(usage);
  declare_inputs(source, model.info().inputs);
  for (const auto code : {interface_code, end_of_declarations, preamble_code}) source.code(code);
  write_common_tables(source, model);
  switch (model.info().method) {
    case Method::physical:
      c_export::write_physical(source, plain_model(model));
      break;
    case Method::gated:
      c_export::write_gated(source, plain_model(model));
      break;
  }
  c_export::write_heads(source, model);
  source.code(predict_code);
  source.code("#endif\n");
  return source.str();
}

Destination export_destination(const std::string& path) {
  return {path, "an exported model", start_of_file(path).starts_with(first_line)};
}

void export_model(const Model& model, const std::string& path, const ExportOptions& options) {
  check_destinations(std::array{export_destination(path)}, options.overwrite);
  write_file(path, exported_source(model, options));
}

}  // namespace wattbridge
