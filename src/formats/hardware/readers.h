#pragma once

#include "formats/trace/sheet.h"
#include "model/hardware.h"

namespace drover::formats::hardware {

using trace::Header;
using trace::Names;
using trace::Row;

/// A cell that must have a short, printable text.
Result<std::string> name_in(const Row& row, Names columns);

/// Row::number, but it refuses "1.234" in a table that has decimal commas.
Result<std::optional<double>> number_in(const Row& row, Names columns, double most);

/// A cell that must have a number above 0.
Result<double> positive_in(const Row& row, Names columns, double most);

/// Notes that `count` rows were left out, if any were.
void note_left_out(HardwareSet& set, std::int64_t count, std::string_view which);

Result<> read_gcp_prices(const Header& header, HardwareSet& set);
Result<> read_skypilot(const Header& header, HardwareSet& set);

}  // namespace drover::formats::hardware
