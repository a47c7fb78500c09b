// The routes that read the audit log.

#include <algorithm>

#include "api/audit_log.h"
#include "api/csv_reply.h"
#include "api/route.h"
#include "base/text.h"
#include "store/audit.h"

namespace drover::api {
namespace {

/// Entries are exported this many at a time, so that no transaction is long.
constexpr std::int64_t entries_at_once = 1000;

/// An action that only another version has is no mistake, so this is for when nothing was found.
Result<> check_action(const std::string& action) {
  std::vector<std::string> names{"omitEntries"};
  names.reserve(all_routes().size() + 1);
  for (const Route& route : all_routes()) names.emplace_back(route.name);
  if (action.empty() || std::ranges::count(names, action) > 0) return {};
  const auto meant = nearest(action, names);
  return fail_field("action", "there is no action " + quote(action),
                    meant ? formatted("did you mean {}?", *meant)
                          : "give a route's operationId, such as stopWorkload");
}

Result<AuditQuery> begin_reading(const Call& call) {
  call.services.audit.enter_omissions();
  return AuditQuery{call.text("user"),
                    call.text("project"),
                    call.text("action"),
                    call.text("object"),
                    TRY(call.parameter<AuditOutcome>("outcome")),
                    TRY(call.parameter<TimePoint>("since")),
                    TRY(call.parameter<TimePoint>("until"))};
}

Result<> list(Call& call) {
  const AuditQuery query = TRY(begin_reading(call));
  const store::Window window = TRY(call.window(100));
  auto [entries, total] = TRY(call.services.store.read(
      [&](store::Database& database) { return store::list_audit(database, query, window); }));
  if (total == 0) TRY(check_action(query.action));
  return call.reply_json(to_value(AuditList{std::move(entries), total}));
}

Result<> list_as_csv(Call& call) {
  const std::vector<std::string> columns{"id",      "at",      "user",    "knownBy",
                                         "token",   "source",  "action",  "object",
                                         "project", "summary", "outcome", "error"};
  const AuditQuery query = TRY(begin_reading(call));
  const auto read_before = [&](std::int64_t id) {
    return call.services.store.read([&](store::Database& database) {
      return store::audit_before(database, query, id, entries_at_once);
    });
  };
  std::vector<AuditEntry> entries = TRY(read_before(INT64_MAX));
  if (entries.empty()) TRY(check_action(query.action));
  TRY(begin_csv(call, "audit.csv", join(columns, ",")));
  while (!entries.empty()) {
    std::string rows;
    for (const AuditEntry& entry : entries) rows += csv_cells(to_value(entry), columns) + "\r\n";
    TRY(call.exchange.write(rows));
    entries = TRY(read_before(entries.back().id));
  }
  return call.exchange.finish();
}

}  // namespace

std::vector<Route> audit_routes() {
  using enum Permission;
  const std::vector<Parameter> query{
      {"user", "string", "Only what this user did"},
      {"project", "string", "Only what concerns this project"},
      {"action", "string", "A route's operationId, such as stopWorkload"},
      {"object", "string", "Such as workloads/41, with all that is beneath it"},
      {"outcome", "string", "done, refused or failed"},
      {"since", "string", "From this time on, in RFC 3339"},
      {"until", "string", "Before this time"}};
  return {
      Route("GET", "/api/v1/audit", administrator, list, "listAudit",
            "List who changed what, and what was refused, newest first")
          .takes(query)
          .paged()
          .gives(json_of<AuditList>),
      Route("GET", "/api/v1/audit.csv", administrator, list_as_csv, "exportAudit",
            "List the audit log as CSV")
          .takes(query)
          .gives({"text/csv"}),
  };
}

}  // namespace drover::api
