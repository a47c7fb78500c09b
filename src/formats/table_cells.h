#pragma once

// What spreadsheets do to the cells of a sweep's table.

#include "formats/trace/sheet.h"

namespace drover::formats {

/// Whether it is digits with marks such as a sign, a comma or %, in any country's manner.
bool looks_like_number(const std::string& cell);

/// Turns decimal commas into points, and refuses a cell that can be read in two ways. Each row has
/// a cell for each of `columns`. Gives `warnings` with its own added.
Result<std::vector<Error>> settle_cells(std::vector<trace::Record>& rows,
                                        const std::vector<std::string>& columns, char delimiter,
                                        std::vector<Error> warnings);

}  // namespace drover::formats
