#include <algorithm>

#include "base/text.h"
#include "slurm_commands/views/conventions.h"
#include "slurm_commands/views/queue_fields.h"
#include "slurm_commands/views/selection.h"
#include "slurm_commands/views/slurm_ids.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

constexpr Messages messages("squeue");

using enum Takes;
constexpr Option options[] = {
    {"account", 'A', value, "only jobs of these projects"},
    {"accounts", 0, value, "the same"},
    {"all", 'a', nothing, idle},
    {"array", 'r', nothing, "a line for each run of an array"},
    {"array-unique", 0, nothing, "do not merge runs that were queued singly"},
    {"clusters", 'M', value, idle},
    {"federation", 0, nothing, idle},
    {"format", 'o', value, "columns by letter, as in \"%.18i %j\""},
    {"Format", 'O', value, "columns by name, as in JobID,Name:30"},
    {"help", 0, nothing, "show this"},
    {"hide", 0, nothing, idle},
    {"iterate", 'i', value, "show it again after so many seconds"},
    {"jobs", 'j', optional_value, "only these jobs"},
    {"json"},
    {"licenses", 'L', value, "only jobs that ask for one of these"},
    {"local", 0, nothing, idle},
    {"long", 'l', nothing, "more columns"},
    {"me", 0, nothing, "only your own jobs"},
    {"name", 'n', value, "only jobs of these names"},
    {"noconvert", 0, nothing, "memory in mebibytes"},
    {"nodelist", 'w', value, "only jobs on these nodes"},
    {"nodes", 0, value, "the same"},
    {"noheader", 'h', nothing, "no header"},
    {"partitions", 'p', value, "only jobs in these queues"},
    {"priority", 'P', nothing, idle},
    {"qos", 'q', value, "only jobs that named one of these"},
    {"reservation", 'R', value},
    {"sibling", 0, nothing, idle},
    {"sort", 'S', value, "sort by these letters, as in P,-t"},
    {"start", 0, nothing, "when pending jobs are expected to start"},
    {"states", 't', value, "only jobs in these states, or all"},
    {"steps", 's', optional_value, "show steps"},
    {"usage", 0, nothing, "show this"},
    {"user", 'u', value, "only jobs of these users"},
    {"users", 0, value, "the same"},
    {"verbose", 'v', nothing, idle},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
    {"yaml"},
};

struct Request {
  Selection selection;
  Words states;
  Words licenses;
  Layout layout;
  std::string order;
  bool of_steps = false;
};

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string_view usual_format(const Arguments& arguments) {
  if (arguments.has("steps")) return "%.15i %.8j %.9P %.8u %.9M %N";
  if (arguments.has("start")) return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
  return arguments.has("long") ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                               : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

Result<Words> read_states(const Arguments& arguments) {
  Words given = list_or_variable(arguments, "states", "SQUEUE_STATES");
  if (given.empty() && arguments.has("start")) given = {"PENDING"};
  if (given.empty()) given = {"PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "COMPLETING"};
  Words states;
  for (const std::string& word : given) {
    if (to_lower(word) == "all") return comma_list(all_states());
    const std::optional<std::string> state = parse_state(word);
    if (!state) {
      messages.error("Invalid job state specified: " + word);
      return fail(ErrorCode::Invalid, "Valid job states include: " + all_states());
    }
    states.push_back(*state);
  }

  return states;
}

Result<Request> read_request(const Arguments& arguments) {
  Request request{.states = TRY(read_states(arguments)),
                  .licenses = list_or_variable(arguments, "licenses", "SQUEUE_LICENSES"),
                  .of_steps = arguments.has("steps")};
  const std::size_t most_operands = arguments.has("jobs") || request.of_steps ? 1 : 0;
  if (arguments.operands.size() > most_operands) {
    return fail(ErrorCode::Invalid, "Unrecognized option: " + arguments.operands[most_operands],
                "name jobs as in --jobs=12,13");
  }
  const Words lists =
      joined(joined(arguments.list("jobs"), arguments.list("steps")), arguments.operands);
  auto ids = parse_job_ids(join(lists, ","));
  if (!ids) return fail(ErrorCode::Invalid, "Invalid job id: " + ids.error().message);

  request.selection = {
      .ids = std::move(*ids),
      .users = joined(list_or_variable(arguments, "user", "SQUEUE_USERS"), arguments.list("users")),
      .names = list_or_variable(arguments, "name", "SQUEUE_NAMES"),
      .partitions = list_or_variable(arguments, "partitions", "SQUEUE_PARTITION"),
      .accounts = joined(list_or_variable(arguments, "account", "SQUEUE_ACCOUNT"),
                         arguments.list("accounts")),
      .qualities = list_or_variable(arguments, "qos", "SQUEUE_QOS"),
      .hosts = TRY(hosts_in(arguments.value(arguments.has("nodes") ? "nodes" : "nodelist"))),
      .is_mine = arguments.has("me"),
      .query = {.steps = request.of_steps}};
  const auto is_live = [](const std::string& state) {
    return state == "PENDING" || state == "RUNNING" || state == "COMPLETING" ||
           state == "CONFIGURING" || state == "SUSPENDED";
  };
  request.selection.query.live = std::ranges::all_of(request.states, is_live);

  const bool has_own_format = request.of_steps || arguments.has("start") || arguments.has("long");
  request.layout =
      chosen_layout(messages, arguments, has_own_format ? "" : "SQUEUE", usual_format(arguments),
                    labels_of(request.of_steps ? step_fields() : queue_fields()));
  request.order = arguments.value("sort").value_or(variable("SQUEUE_SORT"));
  if (request.order.empty()) {
    request.order = request.of_steps ? "P,i" : arguments.has("start") ? "S" : "P,t,-p";
  }
  return request;
}

/// Shows as one the pending runs of an array that wait for the same reason.
std::vector<Job> merge_pending_runs(std::vector<Job> jobs) {
  std::vector<Job> merged;
  std::map<std::pair<std::int64_t, std::string_view>, std::size_t> places;
  for (Job& job : jobs) {
    if (job.is_pending() && job.spec().array) {
      const auto [place, is_new] =
          places.try_emplace({job.workload->id, reason_of(job)}, merged.size());
      if (!is_new) {
        Job& first = merged[place->second];
        if (first.indexes.empty()) first.indexes = {*std::exchange(first.attempt.index, {})};
        if (job.indexes.empty()) job.indexes = {*job.attempt.index};
        first.indexes.insert(first.indexes.end(), job.indexes.begin(), job.indexes.end());
        first.attempt.id = job.workload->added_ids.empty()
                               ? job.workload->id
                               : std::max(first.attempt.id, job.attempt.id);
        continue;
      }
    }
    merged.push_back(std::move(job));
  }
  for (const auto& [kind, place] : places) std::ranges::sort(merged[place].indexes);
  return merged;
}

std::vector<Job> rows_for(std::vector<Job> jobs, const Request& request,
                          const Arguments& arguments) {
  std::erase_if(jobs, [&](const Job& job) {
    const auto is_asked = [&](const std::string& name) {
      return job.spec().resources.licenses.contains(name);
    };
    return std::ranges::count(request.states, state_of(job)) == 0 ||
           (!request.licenses.empty() && std::ranges::none_of(request.licenses, is_asked));
  });
  std::vector<Job> rows;
  if (request.of_steps) {
    for (const Job& job : jobs) {
      std::ranges::copy_if(steps_meant(job, request.selection.ids), std::back_inserter(rows),
                           [](const Job& step) { return !has_ended(step.step->phase); });
    }
    return rows;
  }
  if (arguments.has("array") || !variable("SQUEUE_ARRAY").empty()) {
    for (const Job& job : jobs) std::ranges::move(job.single_runs(), std::back_inserter(rows));
    return rows;
  }
  const auto names_runs = [](const JobId& id) { return id.indexes.has_value(); };
  const bool keeps_apart =
      arguments.has("array-unique") || std::ranges::any_of(request.selection.ids, names_runs);
  return keeps_apart ? jobs : merge_pending_runs(std::move(jobs));
}

Result<Selected> fetch(Selection& selection) {
  auto client = TRY(client::Client::connect());
  if (selection.ids.empty() && !selection.query.live) selection.query.since = now() - least_job_age;
  Selected selected = TRY(select_by_either_id(client, selection));
  if (selection.ids.size() == 1 && !selected.knows(selection.ids[0])) {
    return fail(ErrorCode::NotFound, "");
  }
  return selected;
}

void keep_mebibytes(Sheet& sheet) {
  sheet.cell = [plain = sheet](std::size_t row, std::size_t field) {
    Cell cell = plain.cell(row, field);
    if (plain.labels[field].name == "MinMemory" && cell.rank) {
      cell.text = size_text(Bytes{*cell.rank}, 'M');
    }
    return cell;
  };
}

int show(Request request, const Arguments& arguments) {
  Result<Selected> selected = fetch(request.selection);
  if (!selected) {
    messages.failure("slurm_load_jobs error: ", selected.error());
    return 1;
  }
  for (const std::string& user : selected->unknown_users) {
    messages.error("Invalid user: " + user);
    print_to_errors("\n");
  }
  const std::vector<Job> rows = rows_for(std::move(selected->jobs), request, arguments);
  Sheet sheet = sheet_of(request.of_steps ? step_fields() : queue_fields(), rows);
  if (arguments.has("noconvert")) keep_mebibytes(sheet);
  return show_sorted(messages, arguments, sheet, request.layout, request.order);
}

}  // namespace

int squeue(const Words& words) {
  const auto arguments = read_arguments("squeue", options, words);
  if (!arguments) return 1;
  if (const auto status = answer_at_once(messages, "squeue [OPTIONS]", options, *arguments)) {
    return *status;
  }
  const Result<Request> request = read_request(*arguments);
  if (!request) {
    messages.error(request.error());
    if (request.error().message.starts_with("Valid job states")) print_to_errors("\n");
    return 1;
  }
  return show_or_repeat(messages, *arguments, [&] { return show(*request, *arguments); });
}

}  // namespace drover::slurm_commands
