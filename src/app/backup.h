#pragma once

#include <string>

#include "base/result.h"

namespace drover::app {

/// Writes this account's home to a new archive, whether its server runs or not.
Result<> backup(const std::string& file, bool with_work_dirs);

/// Fills a home that has no database from such an archive. After an error the home has none still.
Result<> restore(const std::string& file);

}  // namespace drover::app
