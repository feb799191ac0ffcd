#pragma once

// SVG charts. Positions are percentages, so a chart fits any width while its text keeps its size.

#include <span>
#include <string>
#include <vector>

#include "report/axis.hpp"
#include "report/html.hpp"

namespace wattbridge::report {

struct LegendEntry {
  std::string_view name;
  std::string_view colour;  ///< A class of the style sheet.
};

Html legend(std::span<const LegendEntry> entries);

struct Bar {
  std::string label;
  std::string_view colour;
  double percent = missing;  ///< Missing is marked as a gap.
  double spread = missing;   ///< A whisker this far each way.
};

struct BarOptions {
  double limit = 100;        ///< The length of a full bar. Longer ones are drawn broken.
  double guide = missing;    ///< A dashed line here.
  bool long_labels = false;  ///< Puts labels above the bars instead of beside them.
};

Html bar_chart(std::span<const Bar> bars, const BarOptions& options);

struct Point {
  double x = 0;
  double y = missing;  ///< Missing breaks a line.
  double low = missing;
  double high = missing;
  std::string label{};
};

enum class Mark {
  cloud,   ///< Many small dots.
  dots,    ///< A few large dots, with their labels.
  curve,   ///< Dots on a line, in a band from `low` to `high`.
  trace,   ///< A thin line in such a band.
  dashes,  ///< A line to compare with.
};

struct Series {
  Mark mark;
  std::string_view colour;
  std::vector<Point> points{};
};

struct Plot {
  Axis x;
  Axis y;
  std::string x_title;
  std::vector<Series> series{};
  int height = 190;
};

Html xy_chart(const Plot& plot);

/// Predicted against measured watts, with the line on which they are equal. It draws an even
/// sample of the rows where there are very many.
Html agreement_chart(std::span<const double> measured_w, std::span<const double> predicted_w,
                     std::string_view colour);

}  // namespace wattbridge::report
