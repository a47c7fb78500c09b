#pragma once

#include <string>

#include "base/describe.h"

namespace drover::app {

BOOST_DEFINE_ENUM_CLASS(Level, ok, warning, error)

/// One line of `drover doctor`.
struct Finding {
  std::string check;
  Level level = Level::ok;
  std::string message;
  std::string hint;
};
DROVER_RECORD(Finding, (), check, level, message, hint)

}  // namespace drover::app
