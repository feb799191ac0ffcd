#pragma once

// Each method writes its tables and a C function `wb_estimate`, the form of `Estimator::predict`.

#include "export/c_source.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::c_export {

void write_physical(CSource& source, const Model& model);
void write_gated(CSource& source, const Model& model);

}  // namespace wattbridge::c_export
