#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"

namespace drover {

/// Reads a file of one document, however an editor saved it, expanding aliases and merge keys.
/// An empty file gives null. Errors carry their line.
Result<Value> parse_yaml(std::string_view bytes);

/// The same for any number of documents. Empty ones are left out.
Result<std::vector<Value>> parse_yaml_documents(std::string_view bytes);
Result<Value> only_document(std::vector<Value> documents);

std::string write_yaml(const Value& value);

}  // namespace drover
