#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "numeric/statistics.hpp"
#include "report/charts.hpp"

namespace wattbridge::report {
namespace {

double across(const Plot& plot, double x) { return plot.x.percent(x); }
double down(const Plot& plot, double y) { return 100 - plot.y.percent(y); }

Html axes(const Plot& plot) {
  Html marks;
  for (const double tick : plot.y.ticks) {
    const double y = down(plot, tick);
    marks += Html::trusted(
        fmt::format(R"(<line class="rule" x2="100%" y1="{0:.1f}%" y2="{0:.1f}%"/>)"
                    R"(<text x="-7" y="{0:.1f}%" dy="4" text-anchor="end">{1:g}</text>)",
                    y, tick));
  }
  for (const double tick : plot.x.ticks) {
    marks += Html::trusted(
        fmt::format(R"(<text x="{:.1f}%" y="100%" dy="18" text-anchor="middle">{:g}</text>)",
                    across(plot, tick), tick));
  }
  return marks + element(R"(text x="50%" y="100%" dy="37" text-anchor="middle")", plot.x_title);
}

std::string step(const Plot& plot, char verb, double x, double y) {
  return fmt::format("{}{:.2f} {:.1f}", verb, across(plot, x), down(plot, y));
}

/// The stretches in which every point has `value`.
std::vector<std::span<const Point>> stretches(std::span<const Point> points,
                                              double Point::* value) {
  const auto absent = [&](const Point& point) { return is_missing(point.*value); };
  std::vector<std::span<const Point>> found;
  for (auto start = points.begin(); start != points.end();) {
    const auto end = std::find_if(start, points.end(), absent);
    if (end != start) found.emplace_back(start, end);
    start = std::find_if_not(end, points.end(), absent);
  }
  return found;
}

std::string band_path(const Plot& plot, std::span<const Point> points) {
  std::string path;
  for (const auto stretch : stretches(points, &Point::low)) {
    for (std::size_t i = 0; i < stretch.size(); ++i) {
      path += step(plot, i == 0 ? 'M' : 'L', stretch[i].x, stretch[i].high);
    }
    for (std::size_t i = stretch.size(); i-- > 0;) {
      path += step(plot, 'L', stretch[i].x, stretch[i].low);
    }
  }
  return path;
}

/// A stretch of one point is a line of no length, which a round cap turns into a dot.
std::string line_path(const Plot& plot, const Series& series) {
  std::string path;
  for (const auto stretch : stretches(series.points, &Point::y)) {
    for (std::size_t i = 0; i < stretch.size(); ++i) {
      const bool starts = i == 0 || series.mark == Mark::cloud;
      path += step(plot, starts ? 'M' : 'L', stretch[i].x, stretch[i].y) + (starts ? "h0" : "");
    }
  }
  return path;
}

std::string_view stroke(Mark mark) {
  if (mark == Mark::cloud) return R"(stroke-width="5" stroke-opacity=".55")";
  if (mark == Mark::dashes) return R"(stroke-width="1.2" stroke-dasharray="4 5")";
  return mark == Mark::curve ? R"(stroke-width="2")" : R"(stroke-width="1.2")";
}

/// Paths cannot take percentages, so they are drawn in a stretched box of 100 by 100.
Html paths(const Plot& plot, const Series& series) {
  if (series.mark == Mark::dots) return {};
  return element(
      R"(svg viewBox="0 0 100 100" preserveAspectRatio="none")",
      Html::trusted(fmt::format(
          R"(<path fill="currentColor" fill-opacity=".16" d="{}"/>)"
          R"(<path fill="none" stroke="currentColor" stroke-linecap="round" {} d="{}"/>)",
          band_path(plot, series.points), stroke(series.mark), line_path(plot, series))));
}

Html dots(const Plot& plot, const Series& series) {
  Html marks;
  if (series.mark != Mark::dots && series.mark != Mark::curve) return marks;
  for (const Point& point : series.points) {
    if (is_missing(point.y)) continue;
    const double x = across(plot, point.x);
    const double y = down(plot, point.y);
    marks += element(fmt::format(R"(circle fill="currentColor" cx="{:.1f}%" cy="{:.1f}%" r="{}")",
                                 x, y, series.mark == Mark::dots ? 5 : 3),
                     element("title", fmt::format("{:.3g}: {:.1f}", point.x, point.y)));
    if (point.label.empty()) continue;
    const std::string_view anchor = x > 70 ? "end" : (x < 30 ? "start" : "middle");
    marks += element(fmt::format(R"(text x="{:.1f}%" y="{:.1f}%" dy="{}" text-anchor="{}")", x, y,
                                 y > 80 ? -11 : 20, anchor),
                     point.label);
  }
  return marks;
}

}  // namespace

Html xy_chart(const Plot& plot) {
  Html marks = axes(plot);
  for (const Series& series : plot.series) {
    marks += element(fmt::format(R"(g class="{}")", series.colour),
                     paths(plot, series) + dots(plot, series));
  }
  return element(R"(div class="plot")",
                 element(fmt::format(R"(svg height="{}")", plot.height), marks));
}

Html agreement_chart(std::span<const double> measured_w, std::span<const double> predicted_w,
                     std::string_view colour) {
  constexpr std::size_t most_points = 1500;
  const Axis axis = Axis::covering(std::fmin(quantile(measured_w, 0), quantile(predicted_w, 0)),
                                   std::fmax(quantile(measured_w, 1), quantile(predicted_w, 1)));
  Series cloud{Mark::cloud, colour};
  const std::size_t count = std::min(measured_w.size(), most_points);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = i * measured_w.size() / count;
    cloud.points.push_back({measured_w[row], predicted_w[row]});
  }
  const Series equal{Mark::dashes, "ink", {{axis.low, axis.low}, {axis.high, axis.high}}};
  return xy_chart({axis, axis, "Measured, W", {cloud, equal}, 240});
}

}  // namespace wattbridge::report
