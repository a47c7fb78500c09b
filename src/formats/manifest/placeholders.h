#pragma once

// Finds templates that were never filled in.

#include "formats/manifest/fields.h"

namespace drover::formats::manifest {

/// For text that could not be parsed: the cause, if that is a template's {{ }}.
std::optional<Error> unfilled_template(std::string_view text, const Error& syntax_error);

/// Refuses {{ }}, $NAME and <name>. In commands, variables and files, where those have other
/// meanings, it refuses only what is plainly Helm's, and warns of a value that is all <name>.
Result<> check_is_filled_in(const Value& document, std::vector<Error>& warnings);

}  // namespace drover::formats::manifest
