#pragma once

// The pages of docs/reference/, in Markdown.

#include <string>

#include "reference/descriptions.h"
#include "reference/markdown.h"

namespace drover::reference {

/// "spec", "configuration", "api" or "variables". Each is refused while the descriptions and the
/// code disagree anywhere, so that no page is written with a gap.
Result<std::string> page(std::string_view name, const Value& openapi);

std::string spec_page(const Descriptions& described);
std::string configuration_page(const Descriptions& described);
std::string api_page(const Descriptions& described, const Value& openapi);
Result<std::string> variables_page();

/// For other pages to link to the records of `spec_page`.
RecordLinks links_to_spec_page();

}  // namespace drover::reference
