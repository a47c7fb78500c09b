#pragma once

#include "api/route.h"
#include "files/growing_file.h"

namespace drover::api {

std::vector<Parameter> search_parameters();

/// Answers with the lines that those parameters ask for.
Result<> send_matches(Call& call, files::GrowingFile& file);

}  // namespace drover::api
