#pragma once

#include "export/c_source.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::c_export {

/// Defines `wb_choose_head`, `wb_apply_head` and `wb_usual_head`, also for a model with no heads.
void write_heads(CSource& source, const Model& model);

}  // namespace wattbridge::c_export
