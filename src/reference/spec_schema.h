#pragma once

#include "base/result.h"
#include "base/value.h"

namespace drover::reference {

/// A JSON Schema of Drover YAML, for editors. It takes every spelling that the reader takes, and no
/// unknown field. Bounds, and rules between fields, are left to `validate`.
Result<Value> spec_schema();

}  // namespace drover::reference
