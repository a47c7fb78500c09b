#pragma once

#include <string>

namespace drover::cli {

/// Every command and flag, as the page docs/reference/cli.md.
std::string reference_markdown();

}  // namespace drover::cli
