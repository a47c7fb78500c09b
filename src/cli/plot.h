#pragma once

// Draws one chart as lines of text.

#include "model/metrics_report.h"

namespace drover::cli {

struct PlotLook {
  std::size_t width = 80;
  std::size_t rows = 7;     ///< Of the plot itself.
  bool is_graphic = false;  ///< Braille dots in colour. Otherwise ASCII, with a mark for each line.
};

/// Its title, axes and legend, or its bars. No line is wider than the look allows.
std::vector<std::string> plot(const MetricsReport& report, const Chart& chart,
                              const PlotLook& look);

struct Dot {
  double x = 0;
  double y = 0;
  char mark = '*';
  bool stands_out = false;
};

/// Both axes begin at 0. Of dots that fall together the first is shown, and the others are named.
std::vector<std::string> scatter(std::string_view title, const std::vector<Dot>& dots,
                                 MetricUnit y_unit, const PlotLook& look);

/// The columns that a line with colours takes up.
std::size_t visible_width(std::string_view line);

}  // namespace drover::cli
