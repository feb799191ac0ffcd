#include "wattbridge/report.hpp"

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

std::vector<Destination> report::study_files(const std::string& folder) {
  const std::string json = folder + "/results.json";
  const std::string csv = folder + "/results.csv";
  const std::string page = folder + "/report.html";
  constexpr std::string_view kind = "from a study";
  return {{json, kind, has_json_format(json, "wattbridge-study")},
          {csv, kind, start_of_file(csv).starts_with("split,platform,role,simulated,condition,")},
          {page, kind, start_of_file(page).find("<title>wattbridge study") != std::string::npos}};
}

void report::save_study_files(const std::string& folder, const std::vector<std::string>& texts,
                              bool overwrite) {
  const std::vector<Destination> files = study_files(folder);
  check_destinations(files, overwrite);
  make_folder(folder);
  for (std::size_t i = 0; i < files.size(); ++i) write_file(files[i].path, texts.at(i));
}

void save_study(const Study& study, const std::string& folder, bool overwrite) {
  report::save_study_files(folder, {study.json(), study.csv(), html_report(study)}, overwrite);
}

}  // namespace wattbridge
