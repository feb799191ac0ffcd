#pragma once

#include <string>
#include <vector>

#include "core/read_report.hpp"
#include "signal/cleaner.hpp"

namespace wattbridge {

/// Turns the pages of one exporter into clean samples, scrape after scrape.
class ScrapeReader {
 public:
  /// `origin` starts every error, and is usually the exporter's address. `labels` are kept beside
  /// the known ones.
  explicit ScrapeReader(std::string origin, std::vector<std::string> labels = {})
      : origin_(std::move(origin)) {
    context_.options.extra_labels = std::move(labels);
  }

  /// A row for each board, slice and pod, with no time unless the page has one. Pods that share a
  /// device each have a row, and the first has the power. Throws if the page is garbled or has no
  /// known metric.
  Samples read(std::string page);

  /// What was ignored and changed in all pages so far.
  std::vector<std::string> notes() const { return context_.report.notes(); }

 private:
  std::string origin_;
  ReadContext context_;
  Cleaner cleaner_;
};

}  // namespace wattbridge
