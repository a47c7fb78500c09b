#include <algorithm>

#include "base/text.h"
#include "slurm_commands/views/accounting_fields.h"
#include "slurm_commands/views/conventions.h"
#include "slurm_commands/views/record_filter.h"
#include "slurm_commands/views/selection.h"
#include "slurm_commands/views/slurm_ids.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

constexpr Messages messages("sacct");

using enum Takes;
constexpr Option options[] = {
    {"accounts", 'A', value, "only jobs of these projects"},
    {"allclusters", 'L', nothing, idle},
    {"allocations", 'X', nothing, "no rows for steps"},
    {"allusers", 'a', nothing, "everybody's jobs"},
    {"associations", 'x', value},
    {"batch-script", 'B', nothing, "show the scripts of the jobs of --jobs"},
    {"brief", 'b', nothing, "the columns JobID, State and ExitCode"},
    {"clusters", 'M', value, idle},
    {"completion", 'c'},
    {"constraints", 'C', value},
    {"delimiter", 0, value, "in place of | with -p and -P"},
    {"duplicates", 'D', nothing, "earlier attempts too"},
    {"endtime", 'E', value, "only jobs from before this time"},
    {"env-vars"},
    {"federation", 0, nothing, idle},
    {"fields", 0, value, "the same as --format"},
    {"file", 'f', value},
    {"flags", 'F', value},
    {"format", 'o', value, "the columns, as in JobID,State%20,Charge"},
    {"gid", 'g', value, "only jobs of these groups"},
    {"group", 0, value, "the same"},
    {"help", 'h', nothing, "show this"},
    {"helpformat", 'e', nothing, "list the columns"},
    {"jobs", 'j', value, "only these jobs or steps, whenever they ran"},
    {"json"},
    {"local", 0, nothing, idle},
    {"long", 'l', nothing, "many columns"},
    {"name", 0, value, "only jobs of these names"},
    {"ncpus", 'I', value, "only jobs with so many CPUs, as in 4 or 2-8"},
    {"nnodes", 'i', value, "only jobs with so many nodes"},
    {"noconvert", 0, nothing, "sizes in mebibytes"},
    {"nodelist", 'N', value, "only jobs on these nodes"},
    {"noheader", 'n', nothing, "no header"},
    {"parsable", 'p', nothing, "columns that end with |"},
    {"parsable2", 'P', nothing, "columns with | between them"},
    {"partition", 'r', value, "only jobs in these queues"},
    {"qos", 'q', value, "only jobs that named one of these"},
    {"reason", 'R', value, "only jobs that wait for one of these reasons"},
    {"starttime", 'S', value, "only jobs from after this time; by default midnight"},
    {"state", 's', value, "only jobs in these states"},
    {"timelimit-max", 'K', value, "only jobs with at most this time limit"},
    {"timelimit-min", 'k', value, "only jobs with this time limit, or with -K at least it"},
    {"truncate", 'T', nothing, "cut times to --starttime and --endtime"},
    {"uid", 0, value, "the same as --user"},
    {"units", 0, value, "sizes in K, M, G, T or P"},
    {"usage", 0, nothing, "show this"},
    {"use-local-uid", 0, nothing, idle},
    {"user", 'u', value, "only jobs of these users"},
    {"verbose", 'v', nothing, idle},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
    {"wckeys", 'W', value},
    {"whole-hetjob", 0, optional_value, idle},
    {"yaml"},
};

constexpr std::string_view long_format =
    "jobid,jobidraw,jobname,partition,maxvmsize,maxvmsizenode,maxvmsizetask,avevmsize,maxrss,"
    "maxrssnode,maxrsstask,averss,maxpages,maxpagesnode,maxpagestask,avepages,mincpu,mincpunode,"
    "mincputask,avecpu,ntasks,alloccpus,elapsed,state,exitcode,avecpufreq,reqcpufreqmin,"
    "reqcpufreqmax,reqcpufreqgov,reqmem,consumedenergy,maxdiskread,maxdiskreadnode,"
    "maxdiskreadtask,avediskread,maxdiskwrite,maxdiskwritenode,maxdiskwritetask,avediskwrite,"
    "reqtres,alloctres,tresusageinave,tresusageinmax,tresusageinmaxn,tresusageinmaxt,"
    "tresusageinmin,tresusageinminn,tresusageinmint,tresusageintot,tresusageoutmax,"
    "tresusageoutmaxn,tresusageoutmaxt,tresusageoutave,tresusageouttot";

Result<Layout> read_layout(const Arguments& arguments) {
  Words parts;
  for (const GivenOption& given : arguments.options) {
    if (given.name == "format" || given.name == "fields") parts.push_back(*given.value);
    if (given.name == "brief") parts.emplace_back("jobid,state,exitcode");
    if (given.name == "long") parts.emplace_back(long_format);
  }
  std::string format = parts.empty() ? variable("SACCT_FORMAT") : join(parts, ",");
  if (format.empty()) format = "jobid,jobname,partition,account,alloccpus,state,exitcode";
  Layout layout = accounting_layout(format, labels_of(accounting_fields()));
  if (layout.unknown.empty()) return layout;
  return fail(ErrorCode::Invalid, "error: Invalid field requested: " + quote(layout.unknown[0]));
}

Result<char> read_unit(const Arguments& arguments) {
  const std::optional<std::string> given = arguments.value("units");
  if (!given) return arguments.has("noconvert") ? 'M' : fitting_unit;
  const std::size_t at = std::string_view("kmgtp").find(to_lower(*given + " ")[0]);
  if (at != std::string_view::npos) return "KMGTP"[at];
  return fail(ErrorCode::Invalid, "error: Invalid unit type " + quote(*given),
              "give K, M, G, T or P");
}

/// An attempt's cost comes with that of those before it.
void separate_costs(std::vector<Job>& jobs) {
  for (std::size_t at = jobs.size(); at-- > 1;) {
    const AttemptReport& before = jobs[at - 1].attempt;
    if (before.superseded && before.id == jobs[at].attempt.id) jobs[at].attempt.cost -= before.cost;
  }
}

Result<> print_scripts(client::Client& client, const Selected& selected) {
  for (const auto& workload : selected.workloads) {
    const std::string script = TRY(client.get(std::to_string(workload->id)))->spec.script;
    print(formatted("Batch Script for {}\n{}\n{}\n", workload->id, std::string(80, '-'),
                    script.empty() ? "NONE" : script));
  }
  return {};
}

Result<Selection> read_selection(const Arguments& arguments, const RecordFilter& filter) {
  if (!arguments.operands.empty()) {
    return fail(ErrorCode::Invalid, "error: Unknown arguments: " + join(arguments.operands, " "),
                "name jobs as in --jobs=12,13");
  }
  auto ids = parse_job_ids(join(arguments.list("jobs"), ","));
  if (!ids)
    return fail(ErrorCode::Invalid, "fatal: Bad job/step specified: " + ids.error().message);
  if (ids->empty() && arguments.has("batch-script")) {
    return fail(ErrorCode::Invalid, "fatal: --batch-script needs the jobs to be named with --jobs");
  }
  Words users = arguments.list(arguments.has("uid") ? "uid" : "user");
  if (arguments.has("allusers") || users == Words{"-1"}) users.clear();
  return Selection{
      .ids = std::move(*ids),
      .users = std::move(users),
      .names = arguments.list("name"),
      .partitions = arguments.list("partition"),
      .accounts = arguments.list("accounts"),
      .qualities = arguments.list("qos"),
      .hosts = TRY(hosts_in(arguments.value("nodelist"))),
      .query = {.since = filter.start, .earlier = arguments.has("duplicates"), .steps = true}};
}

Result<> show(const Arguments& arguments) {
  const Layout layout = TRY(read_layout(arguments));
  const char unit = TRY(read_unit(arguments));
  const RecordFilter filter = TRY(read_record_filter(arguments, now()));
  Selection selection = TRY(read_selection(arguments, filter));
  const bool with_steps = !arguments.has("allocations");
  selection.query.steps =
      with_steps || std::ranges::any_of(layout.columns, [](const Column& column) {
        return accounting_fields()[column.field].label.name == "DerivedExitCode";
      });

  auto client = TRY(client::Client::connect());
  const bool names_whose = arguments.has("allusers") || arguments.has("user") ||
                           arguments.has("uid") || !selection.ids.empty();
  if (!names_whose) {
    const auto status = TRY(client.status());
    if (!status->administrator) selection.users = {status->user};
  }
  Selected selected = TRY(select_by_either_id(client, selection));
  if (arguments.has("batch-script")) return print_scripts(client, selected);
  if (names_whose) {
    for (const std::string& user : selected.unknown_users)
      messages.error("Invalid user id: " + user);
  }
  separate_costs(selected.jobs);

  std::vector<Record> records;
  for (Job& job : selected.jobs) {
    if (!filter.admits(job)) continue;
    if (arguments.has("truncate")) filter.truncate(job);
    std::vector<Job> steps = with_steps ? steps_meant(job, selection.ids) : std::vector<Job>();
    if (!with_steps || is_meant_whole(job, selection.ids))
      records.push_back({std::move(job), unit});
    for (Job& step : steps) records.push_back({std::move(step), unit});
  }
  print(accounting_text(sheet_of(accounting_fields(), records), layout, !arguments.has("noheader"),
                        delimiting_of(arguments)));
  return {};
}

}  // namespace

int sacct(const Words& words) {
  const auto arguments = read_arguments("sacct", options, words);
  if (!arguments) return 1;
  if (const auto status = answer_at_once(messages, "sacct [OPTIONS]", options, *arguments)) {
    return *status;
  }
  if (arguments->has("helpformat")) {
    print(names_text(labels_of(accounting_fields()), 20));
    return 0;
  }
  const Result<> outcome = show(*arguments);
  if (outcome) return 0;
  // A refusal of the command line begins with the word that Slurm has for it.
  const std::string& message = outcome.error().message;
  const bool has_word = message.starts_with("error: ") || message.starts_with("fatal: ");
  messages.failure(has_word ? "sacct: " : "sacct: error: ", outcome.error());
  return 1;
}

}  // namespace drover::slurm_commands
