#pragma once

// From --file and the flags to a data source's definition, or to a patch of one.

#include "base/value.h"
#include "cli/command.h"
#include "model/data_source.h"

namespace drover::cli {

std::vector<Flag> data_source_flags();

/// By --project or --department; empty if neither is given.
Result<DataSourceOwner> owner_in_flags(Invocation& invocation);

struct DataSourceDraft {
  DataSourceOwner owner;  ///< By the flags, or else the file.
  Value document = Value::map();
  Value file;

  /// Points `error` at the flag or the file's line that gave its field.
  [[nodiscard]] Failure blame(Error error, const Invocation& invocation) const;
};

Result<DataSourceDraft> draft_data_source(Invocation& invocation);

}  // namespace drover::cli
