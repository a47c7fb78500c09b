#pragma once

// How a project or a department reads in a table or a page.

#include "cli/display.h"
#include "cli/unit_flags.h"

namespace drover::cli {

/// `first`, followed by the headers of what add_unit_rows adds.
Table unit_table(std::vector<std::string> first);

/// A row for each pool, beginning with the cells `first`.
void add_unit_rows(Table& table, const std::vector<Cell>& first, const Unit& unit,
                   const std::vector<Share>& shares);

/// Its name, `facts`, its weight and rank, and how it stands in each resource of each pool.
Result<> print_unit(const Unit& unit, Facts facts, const std::vector<Share>& shares);

/// Reports a change: its refusal, or its warnings and `sentence`.
template <class Report>
Result<int> report_change(const Invocation& invocation, const Result<client::Reply<Report>>& reply,
                          std::string_view sentence) {
  if (!reply) return fail(blame_unit_flag(reply.error(), invocation));
  show_warnings(reply->value.warnings);
  return done(print_line(invocation.json() ? reply->json : sentence));
}

}  // namespace drover::cli
