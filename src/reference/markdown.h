#pragma once

// What the pages of docs/reference/ are made of.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace drover::reference {

/// The title, and a note that `drover reference NAME` writes the page.
std::string page_head(std::string_view title, std::string_view name);

std::string table_head(const std::vector<std::string>& titles);
std::string table_row(const std::vector<std::string>& cells);

/// The fragment, with its #, that leads to a heading.
std::string anchor_of(std::string_view heading);

/// Makes the links of a description, which are relative to docs/, fit a page one folder below.
std::string with_links_from_below(std::string_view text);

/// Leaves only each link's words.
std::string without_links(std::string_view text);

/// For each record, what stands for it as a type.
using RecordLinks = std::map<std::string, std::string>;

/// Such as "list of text". Whether it may be null is not said.
std::string type_in_words(const Value& field, const RecordLinks& links);

}  // namespace drover::reference
