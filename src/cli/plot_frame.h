#pragma once

// What all kinds of plot share: their colours, titles and axes.

#include <functional>

#include "cli/console.h"
#include "cli/plot.h"

namespace drover::cli {

inline constexpr std::size_t axis_width = 8;

std::string paint(std::string_view text, Style style, const PlotLook& look);
std::string fit(std::string_view text, std::size_t width);
std::string repeated(std::string_view text, std::size_t count);

/// Adds each row's content beside a scale from 0 to `top`, and `labels` below them.
void add_axes(const std::function<std::string(std::size_t)>& content_of, double top,
              MetricUnit unit, const std::string& labels, const PlotLook& look,
              std::vector<std::string>& text);

}  // namespace drover::cli
