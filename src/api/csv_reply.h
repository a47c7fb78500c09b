#pragma once

#include "api/call.h"

namespace drover::api {

/// Begins a reply that a browser saves as `file`, and writes its first line.
Result<> begin_csv(Call& call, std::string_view file, std::string_view header);

/// Those of a record's fields, of which none opens as a formula.
std::string csv_cells(const Value& record, const std::vector<std::string>& columns);

}  // namespace drover::api
