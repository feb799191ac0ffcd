#pragma once

// The study's tables, which the terminal and the HTML report share.

#include <string>
#include <vector>

#include "study/results.hpp"

namespace wattbridge {

enum class Emphasis { none, best, better, worse };

struct TableCell {
  std::string text{};
  std::string detail{};  ///< Follows the text and matters less, such as "± 0.4".
  Emphasis emphasis = Emphasis::none;
};

/// The first `label_columns` columns name a row, and the others hold figures.
struct Table {
  std::string title{};
  std::vector<std::string> heading{};
  std::vector<std::vector<TableCell>> rows{};
  std::size_t label_columns = 1;
  std::vector<std::string> footnotes{};

  std::string text() const;
};

/// Targets that are shown as one: each alone, or all of them averaged.
struct PlatformSet {
  std::string name;
  std::vector<std::size_t> platforms;
};

/// Each target, then their average if there are several of one family.
std::vector<PlatformSet> target_sets(const StudyResults& results);
/// The average of the targets if they are one family, or else each of them.
std::vector<PlatformSet> overall_sets(const StudyResults& results);

Table accuracy_table(const StudyResults& results, const SplitResults& split);
Table reduction_table(const StudyResults& results, const SplitResults& split);
Table ablation_table(const StudyResults& results, const SplitResults& split);
Table curve_table(const StudyResults& results, const SplitResults& split, const PlatformSet& set);
/// One for each target that the search of the paper's claims tried.
std::vector<Table> claim_tables(const StudyResults& results, const SplitResults& split);
Table platform_table(const StudyResults& results);

}  // namespace wattbridge
