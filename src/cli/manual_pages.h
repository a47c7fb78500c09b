#pragma once

#include "cli/help.h"

namespace drover::cli {

struct ManualPage {
  std::string file;  ///< Such as "drover-project-create.1".
  std::string roff;
};

/// drover(1), a page for each command, and one for each noun that lists its verbs. They hold no
/// date, so that a package's build can be repeated.
std::vector<ManualPage> manual_pages(const std::vector<Section>& sections);

}  // namespace drover::cli
