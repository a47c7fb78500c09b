#pragma once

#include <string_view>
#include <vector>

#include "model/sweep_spec.h"

namespace drover::formats {

struct TableFile {
  SweepTable table;
  std::vector<Error> warnings;  ///< Of all that was guessed, or looks like a mistake.
};

/// Reads a table as a spreadsheet saves it. Cells keep their text, except that a decimal comma
/// becomes a point. Errors and warnings have the file's name and their line.
Result<TableFile> read_sweep_table(std::string_view name, std::string_view bytes);

}  // namespace drover::formats
