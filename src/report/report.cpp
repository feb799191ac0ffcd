#include "wattbridge/report.hpp"

#include <filesystem>

#include "io/folder.hpp"
#include "io/output.hpp"
#include "report/evaluation_page.hpp"
#include "report/study_files.hpp"
#include "report/study_page.hpp"

namespace wattbridge {

std::string html_report(const Study& study) { return report::study_page(results_of(study)); }

std::string html_report(const Model& model, const Samples& samples) {
  return report::evaluation_page(model, samples);
}

void save_study(const Study& study, const std::string& folder) {
  make_folder(folder);
  const std::filesystem::path root = folder;
  write_file(root / report::json_file, study.json());
  write_file(root / report::csv_file, study.csv());
  write_file(root / report::page_file, html_report(study));
}

}  // namespace wattbridge
