// The command that reads the audit log.

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

/// A time, or how long ago.
Result<std::optional<TimePoint>> time_in(Invocation& invocation, std::string_view flag) {
  if (!invocation.has(flag)) return std::nullopt;
  const std::string text = invocation.value(flag);
  if (const auto age = parse_duration(text)) return std::max(now() - *age, TimePoint{});
  if (const auto time = parse_time(text)) return *time;
  return invocation.misuse_of(flag, {.message = quote(text) + " is neither a time nor an age",
                                     .hint = "write 2h, 2026-03-01 or 2026-03-01T09:30:00+08:00"});
}

Result<AuditQuery> query_of(Invocation& invocation) {
  AuditQuery query{.user = invocation.value("--user"),
                   .project = invocation.value("--project"),
                   .action = invocation.value("--action"),
                   .object = invocation.value("--object")};
  query.since = TRY(time_in(invocation, "--since"));
  query.until = TRY(time_in(invocation, "--until"));
  if (invocation.has("--outcome")) {
    const auto outcome = parse_enum<AuditOutcome>(invocation.value("--outcome"));
    if (!outcome) return invocation.misuse_of("--outcome", outcome.error());
    query.outcome = *outcome;
  }
  return query;
}

std::string known_by_text(const AuditEntry& entry) {
  if (entry.known_by == KnownBy::none) return {};
  return name_of(entry.known_by) + (entry.token ? formatted(" {}", *entry.token) : "");
}

Result<int> audit(Invocation& invocation) {
  for (const char* other : {"--json", "--limit", "--offset", "--no-headers"}) {
    TRY(invocation.not_both("--csv", other));
  }
  const AuditQuery query = TRY(query_of(invocation));
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  if (invocation.is_on("--csv")) return done(client.audit_as_csv(query, print));
  const auto reply = TRY(client.audit(query, page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"TIME", "USER", "KNOWN_BY", "SOURCE", "ACTION", "OBJECT", "OUTCOME", "SUMMARY"});
  table.wrap_last_column();
  for (const AuditEntry& entry : reply->entries) {
    table.add({local_time(entry.at), entry.user.value_or(""), known_by_text(entry), entry.source,
               entry.action, entry.object, entry.error.value_or(name_of(entry.outcome)),
               entry.summary});
  }
  return done(print_page(invocation, std::move(table), page, reply->entries.size(), reply->total));
}

}  // namespace

std::vector<Command> audit_commands() {
  return {
      {.name = "audit",
       .usage = "[flags]",
       .summary = "List who changed what, newest first",
       .details = "For administrators. Terminals that were opened, refused attempts and failed "
                  "sign-ins are listed too.",
       .examples = {"drover audit --user ada --since 2h", "drover audit --object workloads/41",
                    "drover audit --action signIn --outcome refused",
                    "drover audit --since 2026-03-01 --until 2026-04-01 --csv"},
       .flags = with_page_flags(
           {{"--user", "USER", "Only what this user did"},
            {"--project", "NAME", "Only what concerns this project", 'p'},
            {"--action", "NAME", "Only this action, such as stopWorkload or exec"},
            {"--object", "PATH", "Only this object, such as users/ada, and what is beneath it"},
            {"--outcome", "WORD", "Only what was done, refused or failed", 0,
             names_of<AuditOutcome>},
            {"--since", "TIME", "From this time on, or from this long ago"},
            {"--until", "TIME", "Before this time, or this long ago"},
            {"--csv", "", "Print every row as CSV"}}),
       .run = audit},
  };
}

}  // namespace drover::cli
