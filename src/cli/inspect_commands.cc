#include <algorithm>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connection_display.h"
#include "cli/display.h"
#include "cli/rollout.h"
#include "cli/sweep_progress.h"
#include "cli/wait_display.h"
#include "client/efficiency.h"
#include "model/serving.h"

namespace drover::cli {
namespace {

std::string scaling_text(const WorkloadSpec& spec) {
  const ServingRules rules = serving_rules_of(spec);
  if (rules.min_replicas == rules.max_replicas) return "";
  return formatted(
      "From {} to {}, on {}", rules.min_replicas, count_of(rules.max_replicas, "replica"),
      rules.metric ? formatted("a {} of {}", name_of(*rules.metric), rules.target) : "traffic");
}

std::string rollout_text(const ServingReport& serving) {
  if (serving.rolling_out) {
    return formatted("Revision {} is taking the place of revision {}", *serving.rolling_out,
                     serving.revision);
  }
  return serving.dropped ? dropping_text(serving) : "";
}

std::string runs_text(const WorkloadReport& workload) {
  if (const auto& serving = workload.serving) {
    return formatted("{} ready of {} wanted", serving->ready_replicas, serving->desired_replicas);
  }
  if (!workload.runs) return "";
  const RunCounts& runs = *workload.runs;
  const std::int64_t spared = workload.sweep ? workload.sweep->not_needed : 0;
  return formatted("{}: {} pending, {} running, {} completed, {} failed, {} stopped{}", runs.total,
                   runs.pending, runs.running, runs.completed, runs.failed, runs.stopped - spared,
                   spared > 0 ? formatted(", {} not needed", spared) : "");
}

std::string sweep_text(const WorkloadSpec& spec) {
  if (!spec.sweep) return "";
  const SweepSpec& sweep = *spec.sweep;
  std::string text = name_of(method_of(sweep));
  if (sweep.samples) text += ", " + count_of(*sweep.samples, "sample");
  if (sweep.seed) text += formatted(", seed {}", *sweep.seed);
  if (sweep.parallel) text += formatted(", {} at once", *sweep.parallel);
  if (sweep.max_failures) text += formatted(", {} may fail", *sweep.max_failures);
  return text;
}

std::string dependencies_text(const WorkloadSpec& spec) {
  std::vector<std::string> each;
  each.reserve(spec.depends_on.size());
  for (const Dependency& dependency : spec.depends_on) {
    each.push_back(formatted("{}:{}{}", dependency.workload, name_of(dependency.outcome),
                             dependency.delay ? '+' + format_duration(*dependency.delay) : ""));
  }
  return join(each, spec.depends_on_any ? " or " : ", ");
}

/// Where the engine picks the cards, only their number is known.
std::string gpus_text(const PodReport& pod) {
  if (!pod.gpus.empty() || pod.resources.gpus == Milli{}) return numbers_text(pod.gpus);
  return formatted("({})", amount_of(pod.resources.gpus, "GPU"));
}

std::string place_text(const std::string& place, const std::string& role) {
  if (role.empty()) return place;
  return formatted("{}{}({})", place, place.empty() ? "" : " ", role);
}

std::string slurm_job_text(const WorkloadReport& workload) {
  if (!workload.engine_id) return "";
  if (workload.external) return *workload.engine_id + ", submitted straight to Slurm";
  return workload.engine == EngineKind::slurm ? *workload.engine_id : "";
}

std::string next_step_text(const WorkloadReport& workload) {
  if (workload.phase != Phase::Pending && workload.phase != Phase::Initializing) return "";
  return formatted("`drover why {}` says what it waits for, and what to do",
                   client::reference_to(workload));
}

Table pod_table(const std::vector<PodReport>& pods) {
  // On Kubernetes, a pod's host is a long name that says nothing of where it is.
  const bool shows_hosts =
      std::ranges::any_of(pods, [](const PodReport& pod) { return pod.rank > 0; }) &&
      std::ranges::none_of(pods, [](const PodReport& pod) { return pod.engine_name.has_value(); });
  const bool has_images =
      std::ranges::any_of(pods, [](const PodReport& pod) { return pod.image.has_value(); });
  std::vector<std::string> headers{"POD",     "ATTEMPT", "PHASE",
                                   "REASON",  "EXIT",    shows_hosts ? "HOST" : "NODE",
                                   "GPU_IDS", "TIME"};
  if (has_images) headers.insert(headers.end(), {"CONTAINERS", "IMAGE"});
  Table table(std::move(headers));
  for (const PodReport& pod : pods) {
    std::vector<Cell> row{
        pod.name,
        std::to_string(pod.attempt),
        phase_cell(pod.phase),
        reason_text(pod),
        number_text(pod.exit_code) + (pod.failed_first ? " (first)" : ""),
        place_text(shows_hosts || !pod.engine_name ? pod.host : pod.node, pod.role),
        gpus_text(pod),
        running_time(pod)};
    if (has_images) row.insert(row.end(), {join(pod.containers, ","), pod.image.value_or("")});
    table.add(std::move(row));
  }
  return table;
}

Table event_table(const std::vector<Event>& events) {
  Table table({"TIME", "ATTEMPT", "EVENT", "MESSAGE"});
  table.wrap_last_column();
  for (const Event& event : events) {
    Cell what{event.reason, event.type == EventType::Warning ? Style::yellow : Style::plain};
    if (event.phase) what = phase_cell(*event.phase);
    if (what.text != event.reason) what.text += formatted(" ({})", event.reason);
    table.add({local_time(event.created_at), std::to_string(event.attempt), std::move(what),
               event.message});
  }
  return table;
}

Result<> print_workload(const WorkloadReport& workload, const EfficiencyReport& efficiency) {
  const std::optional<double> joules = efficiency.gpu_energy.joules;
  const WorkloadSpec& spec = workload.spec;
  TRY(print_facts({
      {"Id", client::reference_to(workload)},
      {"Name", workload.name},
      {"Phase", phase_cell(workload.phase)},
      {"Reason", reason_text(workload)},
      {"Message", workload.message},
      {"Next step", next_step_text(workload)},
      {"Exit code", number_text(workload.exit_code)},
      {"Attempt", std::to_string(workload.attempt)},
      {"Array", spec.array ? spec.array->text() : ""},
      {"Sweep", sweep_text(spec)},
      {workload.type == WorkloadType::inference ? "Replicas" : "Runs", runs_text(workload)},
      {"Precision", precision_text(workload)},
      {"Scaling", scaling_text(spec)},
      {"Rollout", rollout_text(workload.serving.value_or(ServingReport{}))},
      {"Software", spec.software},
      {"Image", spec.image},
      {"Command", command_text(spec)},
      {"Directory", workload.work_dir},
      {"Data sources", join(spec.data_sources, ", ")},
      {"Resources", resources_text(workload.resources)},
      {"Idle GPUs", number_text(workload.idle_gpus)},
      {"Time limit", spec.time_limit ? format_duration(*spec.time_limit) : ""},
      {"Retries", number_text(spec.retries)},
      {"Depends on", dependencies_text(spec)},
      {"Not before", local_time(spec.begin)},
      {"Labels", labels_text(spec)},
      {"Type", name_of(workload.type)},
      {"Category", name_of(workload.category)},
      {"User", workload.user},
      {"Project", workload.project},
      {"Queue", workload.queue},
      {"Pool", workload.pool.value_or("")},
      {"Policy", workload.policy.value_or("")},
      {"Namespace", workload.namespace_.value_or("")},
      {"Slurm job", slurm_job_text(workload)},
      {"Priority", name_of(workload.priority) + (workload.preemptible ? ", preemptible" : "")},
      {"Created", local_time(workload.created_at)},
      {"Expected", future_time(workload.expected_start)},
      {"Started", local_time(workload.started_at)},
      {"Expected end", workload.sweep ? future_time(workload.sweep->expected_end) : ""},
      {"Finished", local_time(workload.finished_at)},
      {"Deleted", local_time(workload.deleted_at)},
      {"Waited", rough_seconds(workload.pending_seconds)},
      {"Ran", rough_seconds(workload.run_seconds)},
      {"Cost", workload.cost > Money{} ? format_money_briefly(workload.cost) : ""},
      {"Used", summary_of_use(efficiency)},
      {"GPU energy", joules && !efficiency.partial ? format_energy(*joules) : ""},
      {"Advice", summary_of_advice(efficiency)},
      {"Revision", std::to_string(workload.revision)},
      {"UUID", workload.uuid},
  }));
  if (!workload.connections.empty()) {
    TRY(print("\n"));
    TRY(connection_table(workload.connections).print());
  }
  if (workload.pods.empty()) return {};
  TRY(print("\n"));
  TRY(pod_table(workload.pods).print());
  if (workload.last_lines.empty()) return {};
  return print_line("\nThe last lines of the pod that failed first:\n  " +
                    join(workload.last_lines, "\n  "));
}

Result<> print_latest_events(client::Client& client, const std::string& workload) {
  constexpr std::int64_t most = 20;
  auto reply = TRY(client.events(workload, "", {most}));
  const std::int64_t earlier = reply->total - most;
  if (earlier > 0) reply = TRY(client.events(workload, "", {most, earlier}));
  TRY(print("\n"));
  TRY(event_table(reply->events).print());
  if (earlier > 0) note(formatted("`drover events {}` has {} more", workload, earlier));
  return {};
}

Result<int> show_workload(Invocation& invocation, bool with_events) {
  TRY(invocation.not_both("--yaml", "--json"));
  auto client = TRY(client::Client::connect());
  if (invocation.is_on("--yaml")) return done(print(TRY(client.yaml(invocation.operands[0]))));
  const auto reply = TRY(client.get(invocation.operands[0]));
  if (invocation.json()) return done(print_line(reply.json));
  EfficiencyReport efficiency;
  if (has_ended(reply->phase)) {
    // The rest is worth showing without it.
    auto assessed = client::get_efficiency(client, client::reference_to(reply.value));
    if (assessed) efficiency = std::move(assessed->value);
  }
  TRY(print_workload(reply.value, efficiency));
  return with_events ? done(print_latest_events(client, client::reference_to(reply.value))) : 0;
}

Result<int> why(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.why(invocation.operands[0]));
  show_warnings(reply->warnings);
  if (invocation.json()) return done(print_line(reply.json));
  // The report does not say whether it is about one run of an array.
  const auto workload = TRY(client.get(invocation.operands[0]));
  TRY(print_wait_report(reply.value, client::reference_to(workload.value)));
  if (workload->cost == Money{}) return 0;
  return done(print_line(formatted("\nIt has cost {}.", format_money_briefly(workload->cost))));
}

Result<int> events(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.events(invocation.operands[0], invocation.value("--search"), page));
  if (invocation.json()) return done(print_line(reply.json));
  return done(
      print_page(invocation, event_table(reply->events), page, reply->events.size(), reply->total));
}

Result<int> pods(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.pods(invocation.operands[0], page));
  if (invocation.json()) return done(print_line(reply.json));
  return done(
      print_page(invocation, pod_table(reply->pods), page, reply->pods.size(), reply->total));
}

Result<int> runs(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  std::string phase;
  if (invocation.has("--phase")) {
    const auto parsed = parse_enum<Phase>(invocation.value("--phase"));
    if (!parsed) return invocation.misuse_of("--phase", parsed.error());
    phase = name_of(*parsed);
  }
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.runs(invocation.operands[0], phase, page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"INDEX", "PHASE", "REASON", "EXIT", "ATTEMPT", "STARTED", "TIME"});
  for (const RunReport& run : reply->runs) {
    table.add({std::to_string(run.index), phase_cell(run.phase), reason_text(run),
               number_text(run.exit_code), std::to_string(run.attempt), local_time(run.started_at),
               running_time(run)});
  }
  return done(print_page(invocation, std::move(table), page, reply->runs.size(), reply->total));
}

}  // namespace

std::vector<Command> inspect_commands() {
  return {
      {.name = "get",
       .usage = "W [flags]",
       .summary = "Show one workload",
       .examples = {"drover get 12", "drover get resnet --yaml > resnet.yaml"},
       .flags = {{"--yaml", "", "Print it as `drover yaml` does"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = [](Invocation& given) { return show_workload(given, false); }},
      {.name = "describe",
       .usage = "W [flags]",
       .summary = "Show one workload as get does, and its latest events",
       .details = "After a noun, as in `drover project describe NAME`, it is that noun's get.",
       .examples = {"drover describe resnet"},
       .flags = {{"--yaml", "", "Print it as `drover yaml` does"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = [](Invocation& given) { return show_workload(given, true); }},
      {.name = "why",
       .usage = "W",
       .summary = "Say why a workload waits, until when, and what would start it now",
       .details = "Each suggestion has been tried on the scheduler.",
       .examples = {"drover why 12"},
       .least_operands = 1,
       .most_operands = 1,
       .run = why},
      {.name = "events",
       .usage = "W [flags]",
       .summary = "Show what has happened to a workload, oldest first",
       .examples = {"drover events 12", "drover events 12 --search memory"},
       .flags = with_page_flags({{"--search", "TEXT", "Only events with this text"}}),
       .least_operands = 1,
       .most_operands = 1,
       .run = events},
      {.name = "pods",
       .usage = "W [flags]",
       .summary = "List the pods of every attempt",
       .examples = {"drover pods 12"},
       .flags = with_page_flags({}),
       .least_operands = 1,
       .most_operands = 1,
       .run = pods},
      {.name = "runs",
       .usage = "W [flags]",
       .summary = "List an array's runs",
       .examples = {"drover runs 12", "drover runs 12 --phase Failed"},
       .flags =
           with_page_flags({{"--phase", "PHASE", "Only runs in this phase", 0, names_of<Phase>}}),
       .least_operands = 1,
       .most_operands = 1,
       .run = runs},
  };
}

}  // namespace drover::cli
