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

/// The columns that a line with colours takes up.
std::size_t visible_width(std::string_view line);

}  // namespace drover::cli
