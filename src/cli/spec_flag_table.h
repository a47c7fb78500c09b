#pragma once

#include <span>

#include "cli/command.h"
#include "cli/spec_flag_values.h"

namespace drover::cli {

struct SpecFlag {
  Flag flag;
  std::string_view field;  ///< Such as "resources.gpus".
  flag_values::Fill* fill;
};

/// The flags that fill a spec's fields, in the order of the help.
std::span<const SpecFlag> spec_flag_table();

}  // namespace drover::cli
