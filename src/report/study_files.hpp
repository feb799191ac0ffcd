#pragma once

#include <array>
#include <string_view>

namespace wattbridge::report {

// What `save_study` writes.
inline constexpr std::string_view page_file = "report.html";
inline constexpr std::string_view json_file = "results.json";
inline constexpr std::string_view csv_file = "results.csv";
inline constexpr std::array study_files = {page_file, json_file, csv_file};

}  // namespace wattbridge::report
