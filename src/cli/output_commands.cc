#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/following.h"

namespace drover::cli {
namespace {

/// Runs that have no such log are passed over, unless all are.
Result<> print_logs_of_array(client::Client& client, const WorkloadReport& array,
                             const client::LogQuery& query) {
  std::optional<Error> absence;
  bool found = false;
  const auto print_one = [&](const std::string& run) -> Result<bool> {
    const Result<> read = client.read_log(run, query, print);
    found = found || read;
    if (!read && !means_no_log(read.error())) return fail(read.error());
    if (!read && !absence) absence = read.error();
    return true;
  };
  const bool awaits_runs = query.extent.follow && !is_settled(array);
  TRY(awaits_runs ? for_each_run(array, print_one)
                  : for_each_started_run(client, array, print_one));
  if (!found && absence) return fail(*absence);
  return {};
}

Result<int> logs(Invocation& invocation) {
  TRY(invocation.not_both("--previous", "--attempt"));
  TRY(invocation.not_both("--merge", "--pod"));
  // A pod's name has its attempt in it.
  if (!parse_integer(invocation.value("--pod"))) {
    TRY(invocation.not_both("--previous", "--pod"));
    TRY(invocation.not_both("--attempt", "--pod"));
  }
  client::LogQuery query{.previous = invocation.is_on("--previous"),
                         .pod = invocation.value("--pod"),
                         .extent = {.follow = invocation.is_on("--follow")},
                         .merge = invocation.is_on("--merge"),
                         .container = invocation.value("--container")};
  query.attempt = TRY(invocation.number("--attempt", 1));
  query.extent.last_lines = TRY(invocation.number("--tail"));

  auto client = TRY(client::Client::connect());
  const auto workload = TRY(client.get(invocation.operands[0]));
  const std::string reference = client::reference_to(workload.value);
  if (query.extent.follow) outlast_restarts(client);
  if (workload->phase == Phase::Pending && !workload->started_at && !workload->message.empty() &&
      terminal_width(Channel::errors)) {
    note(formatted("{} is {}", reference, standing_text(workload.value)));
  }
  if (workload->runs && query.pod.empty()) {
    return done(print_logs_of_array(client, workload.value, query));
  }
  return done(client.read_log(reference, query, print));
}

Result<int> files(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  const auto& operands = invocation.operands;
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.files(operands[0], operands.size() > 1 ? operands[1] : "", page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"TYPE", "SIZE", "MODIFIED", "NAME"});
  for (const FileEntry& entry : reply->files) {
    const bool directory = entry.type == FileType::directory;
    table.add({name_of(entry.type),
               directory ? "" : format_bytes_roughly({entry.size}),
               local_time(entry.modified_at),
               {entry.name, directory ? Style::blue : Style::plain}});
  }
  return done(print_page(invocation, std::move(table), page, reply->files.size(), reply->total));
}

Result<int> tail(Invocation& invocation) {
  TRY(invocation.not_both("--follow", "--no-follow"));
  const client::Extent extent{.last_lines = TRY(invocation.number("--lines")).value_or(10),
                              .follow = !invocation.is_on("--no-follow")};
  auto client = TRY(client::Client::connect());
  const auto workload = TRY(client.get(invocation.operands[0]));
  if (extent.follow) outlast_restarts(client);
  return done(client.read_file(client::reference_to(workload.value), invocation.operands[1], extent,
                               print));
}

}  // namespace

std::vector<Command> output_commands() {
  return {
      {.name = "logs",
       .usage = "W [flags]",
       .summary = "Print a workload's output",
       .details = "For a whole array, prints each run's in index order, and for an inference "
                  "workload each replica's.",
       .examples = {"drover logs 12 -f", "drover logs resnet --previous --tail 50",
                    "drover logs 12_3"},
       .flags = {{"--follow", "", "Go on until the attempt ends", 'f'},
                 {"--tail", "N", "Only the last N lines", 'n'},
                 {"--attempt", "N", "That attempt's output, rather than the latest"},
                 {"--previous", "", "The output of the attempt before the latest"},
                 {"--pod", "POD", "That pod's output, by name or rank; see `drover pods`"},
                 {"--container", "NAME", "That container's output, rather than the main one's",
                  'c'},
                 {"--merge", "", "Put each line after its pod's rank, as for several commands"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = logs},
      {.name = "files",
       .usage = "W [PATH] [flags]",
       .summary = "List a workload's files",
       .details = "PATH is relative to its working directory.",
       .examples = {"drover files 12", "drover files 12 checkpoints"},
       .flags = with_page_flags({}),
       .least_operands = 1,
       .most_operands = 2,
       .run = files},
      {.name = "tail",
       .usage = "W PATH [flags]",
       .summary = "Follow one of a workload's files",
       .details = "Prints its last lines, then whatever is added until the workload ends.",
       .examples = {"drover tail 12 metrics.csv", "drover tail 12 solver.log -n 100 --no-follow"},
       .flags = {{"--lines", "N", "Begin with the last N lines (default 10)", 'n'},
                 {"--no-follow", "", "Print them and exit"},
                 {"--follow", "", "Follow, which is the default", 'f'}},
       .least_operands = 2,
       .most_operands = 2,
       .run = tail},
  };
}

}  // namespace drover::cli
