#pragma once

#include <string>

#include "wattbridge/billing.hpp"
#include "wattbridge/model.hpp"
#include "wattbridge/samples.hpp"
#include "wattbridge/study.hpp"

namespace wattbridge {

// Each report is one HTML page that holds its own styles and figures, and makes no request.

std::string html_report(const Study& study);

/// How well `model` predicts the labelled rows of `samples`. Throws if there is none.
std::string html_report(const Model& model, const Samples& samples);

/// Writes report.html, results.json and results.csv into `folder`, which is created if need be.
/// Without `overwrite`, it replaces only the files of an earlier study.
void save_study(const Study& study, const std::string& folder, bool overwrite = false);

std::string html_report(const Bill& bill);

/// Writes report.html, report.json, tenants.csv and hosts.csv into `folder`, by the same rules.
void save_bill(const Bill& bill, const std::string& folder, bool overwrite = false);

}  // namespace wattbridge
