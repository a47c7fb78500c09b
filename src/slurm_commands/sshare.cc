#include <algorithm>

#include "base/text.h"
#include "slurm_commands/views/associations.h"
#include "slurm_commands/views/conventions.h"

namespace drover::slurm_commands {
namespace {

constexpr Messages messages("sshare");

using enum Takes;
constexpr Option options[] = {
    {"accounts", 'A', value, "only these projects"},
    {"all", 'a', nothing, "a line for every user, and not only for you"},
    {"clusters", 'M', value, idle},
    {"format", 'o', value, "the columns, as in Account%30,User"},
    {"help", 0, nothing, "show this"},
    {"helpformat", 'e', nothing, "list the columns"},
    {"long", 'l', nothing, "more columns"},
    {"noheader", 'n', nothing, "no header"},
    {"parsable", 'p', nothing, "columns that end with |"},
    {"parsable2", 'P', nothing, "columns with | between them"},
    {"partition", 'm'},
    {"usage", 0, nothing, "show this"},
    {"users", 'u', value, "lines for these users"},
    {"Users", 'U', nothing, "only the lines of users"},
    {"verbose", 'v', nothing, idle},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
};

struct Line : Association {
  bool is_indented = false;
};

Cell account(const Line& line) {
  return (line.is_indented ? " " : "") + line.project->name;
}

Cell user(const Line& line) {
  return line.user;
}

Cell shares(const Line& line) {
  return shares_of(line);
}

constexpr Field<Line> fields[] = {
    {{"Account", 0, "", -20}, account},
    {{"Cluster", 0, "", 10}, "drover"},
    {{"EffectvUsage", 0, "", 13}, ""},
    {{"FairShare", 0, "", 10}, ""},
    {{"GrpTRESMins", 0, "", 30}, ""},
    {{"GrpTRESRaw", 0, "", 30}, ""},
    {{"ID", 0, "", 6}, ""},
    {{"LevelFS", 0, "", 10}, ""},
    {{"NormShares", 0, "", 11}, ""},
    {{"NormUsage", 0, "", 11}, ""},
    {{"Partition", 0, "", 12}, ""},
    {{"RawShares", 0, "", 10}, shares},
    {{"RawUsage", 0, "", 11}, ""},
    {{"TRESRunMins", 0, "", 30}, ""},
    {{"User", 0, "", 10}, user},
};

std::string format_of(const Arguments& arguments) {
  if (arguments.has("format")) return join(arguments.list("format"), ",");
  return arguments.has("long")
             ? "account,user,rawshares,normshares,rawusage,normusage,effectvusage,fairshare,"
               "levelfs,grptresmins,tresrunmins"
             : "account,user,rawshares,normshares,rawusage,effectvusage,fairshare";
}

std::vector<Line> lines_of(const Roster& roster, const Arguments& arguments) {
  Words users = roster.users_meant(arguments.list("users"));
  if (users.empty()) users = {roster.caller};
  if (arguments.has("all") || users == Words{"-1"}) users.clear();
  const bool only_users = arguments.has("Users");
  std::vector<Line> lines;
  for (const Association& each : associations_of(roster, arguments.list("accounts"), users)) {
    const bool is_user = !each.user.empty();
    if (is_user || !only_users) lines.push_back({each, is_user && !only_users});
  }
  return lines;
}

Result<> show(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    return fail(ErrorCode::Invalid, "Unknown arguments: " + join(arguments.operands, " "),
                "name projects with -A, and users with -u");
  }
  auto client = TRY(client::Client::connect());
  const Roster roster = TRY(load_roster(client));
  const std::vector<Line> lines = lines_of(roster, arguments);
  Sheet sheet = sheet_of<Line>(fields, lines);
  // Snakemake looks for its account's whole name in this column.
  int& width = sheet.labels[0].width;
  for (const Line& line : lines) {
    width = std::min(width, -static_cast<int>(account(line).text.size()));
  }
  const Layout layout = accounting_layout(format_of(arguments), sheet.labels);
  if (!layout.unknown.empty()) {
    return fail(ErrorCode::Invalid, "Invalid field requested: " + quote(layout.unknown[0]));
  }
  print(accounting_text(sheet, layout, !arguments.has("noheader"), delimiting_of(arguments)));
  return {};
}

}  // namespace

int sshare(const Words& words) {
  const auto arguments = read_arguments("sshare", options, words);
  if (!arguments) return 1;
  if (const auto status = answer_at_once(messages, "sshare [OPTIONS]", options, *arguments)) {
    return *status;
  }
  if (arguments->has("helpformat")) {
    print(names_text(labels_of<Line>(fields), 18));
    return 0;
  }
  const Result<> outcome = show(*arguments);
  if (!outcome) messages.failure("sshare: error: ", outcome.error());
  return outcome ? 0 : 1;
}

}  // namespace drover::slurm_commands
