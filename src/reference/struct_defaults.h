#pragma once

#include "base/result.h"
#include "base/value.h"

namespace drover::reference {

/// By record and key, what the structs of a spec and of the configuration hold where a file gives
/// nothing. A field that is then empty is left out: its default is settled later, if it has one.
Result<Value> struct_defaults();

}  // namespace drover::reference
