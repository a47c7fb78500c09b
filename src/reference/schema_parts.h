#pragma once

// For looking into the schemas that base/mapping.h gives.

#include <string>
#include <string_view>

#include "base/value.h"

namespace drover::reference {

/// A record, and the schemas of it and of all the records within it, by name.
struct RecordTree {
  std::string root;
  Value definitions;
};
const RecordTree& spec_records();
const RecordTree& config_records();

/// The item of a map; a null value if there is none.
const Value& part_of(const Value& map, std::string_view key);

const Value& fields_of(const Value& definitions, std::string_view record);

/// What an optional field is when it is given. Any other schema is returned as it is.
const Value& without_null(const Value& schema);
bool allows_null(const Value& schema);

/// Empty unless the schema is a reference.
std::string record_named_by(const Value& schema);

/// The record that a field holds, alone or in a list or a map.
struct InnerRecord {
  std::string name;   ///< Empty if there is none.
  std::string steps;  ///< From the field to it: "[]" for a list, ".NAME" for a map.
};
InnerRecord record_within(const Value& schema);

}  // namespace drover::reference
