#include <algorithm>

#include <fmt/core.h>

#include "report/charts.hpp"

namespace wattbridge::report {
namespace {

constexpr int thickness = 14;

/// The end of a name says most, since programs of one suite share their start.
std::string shortened(const std::string& label) {
  constexpr std::size_t longest = 44;
  if (label.size() <= longest) return label;
  std::size_t start = label.size() - longest;
  while (start < label.size() && (static_cast<unsigned char>(label[start]) & 0xC0U) == 0x80U)
    ++start;
  return "…" + label.substr(start);
}

Html bar_marks(const Bar& bar, const Axis& axis, int top) {
  const int middle = top + thickness / 2;
  const auto value_at = [&](double x, const std::string& text) {
    return element(fmt::format(R"(text class="value" x="{:.1f}%" dx="6" y="{}")", x, middle + 4),
                   text);
  };
  if (is_missing(bar.percent)) return value_at(0, "gap");
  std::string marks = fmt::format(
      R"(<rect class="{}" fill="currentColor" y="{}" width="{:.1f}%" height="{}" rx="2"/>)",
      bar.colour, top, axis.percent(bar.percent), thickness);
  double end = axis.percent(bar.percent);
  if (bar.percent > axis.high) {
    marks += fmt::format(
        R"svg(<line x1="92%" x2="89%" y1="{}" y2="{}" stroke="var(--card)" stroke-width="4"/>)svg",
        top - 2, top + thickness + 2);
  } else if (!is_missing(bar.spread)) {
    end = axis.percent(bar.percent + bar.spread);
    marks += fmt::format(R"(<line class="whisker" x1="{:.1f}%" x2="{:.1f}%" y1="{}" y2="{}"/>)",
                         axis.percent(bar.percent - bar.spread), end, middle, middle);
  }
  return Html::trusted(marks) +
         value_at(end, fmt::format("{:.{}f}%", bar.percent, bar.percent < 99.95 ? 1 : 0));
}

}  // namespace

Html legend(std::span<const LegendEntry> entries) {
  Html keys;
  for (const LegendEntry& entry : entries) {
    keys += element(fmt::format(R"(span class="{}")", entry.colour), element("i", entry.name));
  }
  return element(R"(div class="legend")", keys);
}

Html bar_chart(std::span<const Bar> bars, const BarOptions& options) {
  const Axis axis{.high = std::max(options.limit, 0.1)};
  Html marks;
  int top = 4;
  for (const Bar& bar : bars) {
    if (!options.long_labels) {
      marks += element(fmt::format(R"(text x="-8" y="{}" text-anchor="end")", top + 11), bar.label);
    } else if (!bar.label.empty()) {
      marks += element(fmt::format(R"(text y="{}")", top + 14), shortened(bar.label));
      top += 19;
    }
    marks += bar_marks(bar, axis, top);
    top += thickness + (options.long_labels ? 2 : 9);
  }
  if (!is_missing(options.guide)) {
    marks =
        Html::trusted(fmt::format(R"(<line class="guide" x1="{0:.1f}%" x2="{0:.1f}%" y2="{1}"/>)",
                                  axis.percent(options.guide), top)) +
        marks;
  }
  return element(options.long_labels ? R"(div class="bars long")" : R"(div class="bars")",
                 element(fmt::format(R"(svg height="{}")", top), marks));
}

}  // namespace wattbridge::report
