// The routes that report what was charged and used.

#include <algorithm>

#include "api/access.h"
#include "api/csv_reply.h"
#include "api/route.h"
#include "base/text.h"
#include "billing/months.h"
#include "store/accounting.h"

namespace drover::api {
namespace {

/// Entries are exported this many at a time, so that no transaction is long.
constexpr std::int64_t entries_at_once = 1000;

/// The start of the month that a parameter names, if it is given.
Result<std::optional<TimePoint>> month_in(const Call& call, std::string_view name) {
  const std::string text = call.text(name);
  if (text.empty()) return std::nullopt;
  const Result<TimePoint> start = parse_time(text + "-01");
  if (start && billing::month_name(*start) == text) return *start;
  return fail_field(name, quote(text) + " is not a month", "write it as 2026-03");
}

/// Whose work the caller asks about, or "" for everybody's.
Result<std::string> chosen_user(const Call& call, bool has_choice) {
  std::string user = call.text("user");
  if (has_choice) return user;
  if (user.empty() || user == call.caller.name) return call.caller.name;
  return fail_field("user", "only an administrator may see what others spent", "leave it out",
                    ErrorCode::Forbidden);
}

/// An administrator may also ask about a project that has been deleted.
Result<> check_is_visible(const Call& call, const std::string& name) {
  if (std::ranges::count(known_projects(call), name) > 0) return {};
  const auto has_entries = [&](store::Database& database) {
    return store::has_entries(database, name);
  };
  if (call.caller.administrator && TRY(call.services.store.read(has_entries))) return {};
  return no_such_project(call, name);
}

Result<store::LedgerSpan> span_of(const Call& call) {
  TRY(check_is_visible(call, call.id));
  store::LedgerSpan span{call.id};
  std::string user = TRY(chosen_user(call, call.rights.administers(call.id)));
  if (!user.empty()) span.user = std::move(user);
  if (const auto start = TRY(month_in(call, "month"))) {
    span.start = *start;
    span.end = billing::month_start(*start, 1);
  }
  return span;
}

Result<> statement(Call& call) {
  const store::LedgerSpan span = TRY(span_of(call));
  const store::Window window = TRY(call.window());
  Statement found = TRY(call.services.store.read(
      [&](store::Database& database) { return store::read_statement(database, span, window); }));
  found.project = span.project;
  found.user = span.user;
  if (!call.text("month").empty()) found.month = call.text("month");
  return call.reply_json(to_value(found));
}

Result<> statement_as_csv(Call& call) {
  const std::vector<std::string> columns{"id",      "at",   "kind",   "from", "to",       "amount",
                                         "project", "user", "author", "note", "workload", "index",
                                         "attempt", "pool", "until",  "rate"};
  const store::LedgerSpan span = TRY(span_of(call));
  const std::int64_t last_id = TRY(call.services.store.read(store::last_entry_id));
  TRY(begin_csv(call, "statement.csv", join(columns, ",") + ",change"));
  for (LedgerEntry previous{.at = TimePoint::min()};;) {
    const auto entries = TRY(call.services.store.read([&](store::Database& database) {
      return store::entries_after(database, span, previous, last_id, entries_at_once);
    }));
    if (entries.empty()) return call.exchange.finish();
    std::string rows;
    for (const LedgerEntry& entry : entries) {
      // Not through csv_cell, which would make text of a negative number.
      rows += formatted("{},{}\r\n", csv_cells(to_value(entry), columns),
                        format_money(change_by(entry)));
    }
    TRY(call.exchange.write(rows));
    previous = entries.back();
  }
}

Result<std::vector<UsageKey>> keys_of(const Call& call) {
  std::string names = call.text("groupBy");
  if (names.empty()) names = join(names_of<UsageKey>(), ",");
  std::vector<UsageKey> keys;
  for (const std::string_view name : split(names, ',')) {
    const Result<UsageKey> key = parse_enum<UsageKey>(trim(name));
    if (!key) {
      return fail_field("groupBy", "usage has no key " + quote(name),
                        suggest(name, names_of<UsageKey>()));
    }
    if (std::ranges::count(keys, *key) == 0) keys.push_back(*key);
  }
  return keys;
}

Result<UsageList> read_usage(const Call& call) {
  for (const char* name : {"since", "until"}) TRY(month_in(call, name));
  const store::Scope scope = scope_of(call, ProjectRole::administrator);
  const bool has_choice = !scope.projects || !scope.projects->empty();
  const UsageQuery query{
      TRY(keys_of(call)), call.text("project"), TRY(chosen_user(call, has_choice)),
      call.text("pool"),  call.text("since"),   call.text("until")};
  UsageList list{query.group_by, TRY(call.services.store.read([&](store::Database& database) {
                   return store::sum_usage(database, query, scope);
                 }))};
  if (list.usage.empty() && !query.project.empty()) TRY(check_is_visible(call, query.project));
  return list;
}

Result<> usage(Call& call) {
  UsageList list = TRY(read_usage(call));
  auto [items, total] = page_of(std::move(list.usage), TRY(call.window()));
  return call.reply_json(to_value(UsageList{std::move(list.group_by), std::move(items), total}));
}

Result<> usage_as_csv(Call& call) {
  const UsageList list = TRY(read_usage(call));
  std::vector<std::string> columns;
  columns.reserve(list.group_by.size());
  for (const UsageKey key : list.group_by) columns.push_back(name_of(key));
  columns.insert(columns.end(), {"attempts", "gpuHours", "cpuHours", "memoryHours", "cost"});
  TRY(begin_csv(call, "usage.csv", join(columns, ",")));
  for (const UsageReport& report : list.usage) {
    TRY(call.exchange.write(csv_cells(to_value(report), columns) + "\r\n"));
  }
  return call.exchange.finish();
}

}  // namespace

std::vector<Route> statement_routes() {
  using enum Permission;
  const Parameter user{"user", "string",
                       "Only this user's; others' are for the project's administrators"};
  const std::vector<Parameter> statement_query{user,
                                               {"month", "string", "Such as 2026-03, in UTC"}};
  const std::vector<Parameter> usage_query{
      {"groupBy", "string", "Some of month, project, user and pool, with commas; all by default"},
      {"project", "string", "Only this project's"},
      user,
      {"pool", "string", "Only in this pool"},
      {"since", "string", "The first month, such as 2026-01"},
      {"until", "string", "The last month"}};
  return {
      Route("GET", "/api/v1/projects/{name}/credit/statement", project_viewer, statement,
            "getStatement",
            "List a project's entries in the ledger, oldest first, with its balances")
          .takes(statement_query)
          .paged()
          .gives(json_of<Statement>),
      Route("GET", "/api/v1/projects/{name}/credit/statement.csv", project_viewer, statement_as_csv,
            "exportStatement", "List a project's entries in the ledger as CSV")
          .takes(statement_query)
          .gives({"text/csv"}),
      Route("GET", "/api/v1/usage", signed_in, usage, "listUsage",
            "Sum up the hours and cost of the attempts that have ended")
          .takes(usage_query)
          .paged()
          .gives(json_of<UsageList>),
      Route("GET", "/api/v1/usage.csv", signed_in, usage_as_csv, "exportUsage",
            "Sum up usage as CSV")
          .takes(usage_query)
          .gives({"text/csv"}),
  };
}

}  // namespace drover::api
