#include <sys/wait.h>

#include <algorithm>

#include "base/text.h"
#include "os/process_tree.h"
#include "slurm_commands/steps/allocation.h"
#include "slurm_commands/steps/pmix_server.h"
#include "slurm_commands/steps/step.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands {
namespace {

using namespace steps;

constexpr Messages messages("srun");
constexpr std::string_view allocation_lead = "error: Unable to allocate resources: ";
constexpr StepOutcome failure{W_EXITCODE(1, 0)};

/// One use of srun.
struct Invocation {
  Arguments typed;
  Environment variables = formats::own_environment();
  os::HeldSignals signals{SIGINT,  SIGQUIT, SIGTERM, SIGHUP,  SIGUSR1,
                          SIGUSR2, SIGALRM, SIGPIPE, SIGWINCH};
  bool allocates = false;
  bool is_visitor = false;  ///< Its job is not the one that it runs in.

  void inform(std::string_view text) const {
    if (!typed.has("quiet")) messages.say(text);
  }
};

Result<Grant> book(Invocation& call, Job& job, const Settings& settings) {
  job.keeper().send(frame::book, to_json(settings.booking));
  std::optional<TimePoint> deadline;
  for (bool has_waited = false;;) {
    const std::optional<Frame> reply = TRY(job.await(&call.signals, deadline));
    if (reply && reply->channel == frame::grant) {
      if (has_waited) call.inform("Step created for job " + job.id());
      return from_own_json<Grant>(reply->payload);
    }
    if (reply && settings.patience) deadline = now() + *settings.patience;
    if (deadline && now() >= *deadline)
      return fail(ErrorCode::Conflict, "Requested nodes are busy");
    if (reply) {
      has_waited = true;
      call.inform(formatted(
          "Job {} step creation temporarily disabled, retrying (Requested nodes are busy)",
          job.id()));
    }
    while (const auto signal = call.signals.take()) {
      if (!asks_to_end(signal->number)) continue;
      call.inform(formatted("Cancelled pending job step with signal {}", signal->number));
      return fail(ErrorCode::Conflict, "Job/step already completing or completed");
    }
  }
}

Standing standing_of(const StepOutcome& outcome) {
  const int status = outcome.fatal_status.value_or(outcome.wait_status);
  Standing standing{.phase = outcome.cause == Reason::Cancelled ? Phase::Stopped : Phase::Failed,
                    .reason = outcome.cause,
                    .exit_code = os::exit_code_of(status)};
  if (WIFSIGNALED(status)) standing.signal = WTERMSIG(status);
  if (!outcome.cause && status == 0) standing.phase = Phase::Completed;
  if (!outcome.cause && status != 0) standing.reason = Reason::NonZeroExit;
  return standing;
}

Result<StepOutcome> launch(Invocation& call, Job& job, const Settings& settings,
                           const Grant& grant) {
  const Plan plan = TRY(plan_step(settings, grant, job, call.variables));
  auto streams = TRY(steps::Streams::open(plan, settings.appends));
  return Step(settings, plan, std::move(streams), job, call.signals).run();
}

StepOutcome run_step(Invocation& call, Job& job, Settings settings) {
  if (call.allocates) {
    // These have gone to the job.
    settings.time_limit.reset();
    settings.is_exact = settings.given.has("exact") || settings.booking.request.cpus_per_task;
    settings.booking.request.required.clear();
    settings.booking.request.excluded.clear();
    settings.booking.request.nodes = settings.booking.request.most_nodes = std::nullopt;
  } else {
    for (const std::string& remark : settings.remarks) call.inform("Warning: " + remark);
  }
  if (const auto nodes = settings.booking.request.nodes; nodes > std::ssize(job.nodes())) {
    messages.error(formatted("Only allocated {} nodes asked for {}", job.nodes().size(), *nodes));
    return failure;
  }
  const StepRequest& request = settings.booking.request;
  if (job.nodes()[0].gpus == 0 &&
      std::max({request.gpus, request.gpus_per_node, request.gpus_per_task}) > 0) {
    messages.error("Step requested GRES but job doesn't have GRES");
  }
  const Result<Grant> grant = book(call, job, settings);
  if (!grant) {
    messages.error(
        formatted("Unable to create step for job {}: {}", job.id(), grant.error().message));
    messages.hint(grant.error().hint);
    return failure;
  }
  const Result<StepOutcome> outcome = launch(call, job, settings, *grant);
  if (!outcome) messages.error(outcome.error());
  (void)job.ask(frame::finish, to_json(standing_of(outcome.value_or(failure))));
  return outcome.value_or(failure);
}

StepOutcome run_step(Invocation& call, Job& job) {
  Environment defaults = call.variables;
  for (const char* name : {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_NNODES",
                           "SLURM_JOB_NUM_NODES", "SLURM_GPUS_PER_TASK", "SLURM_EXPORT_ENV"}) {
    if (call.is_visitor) defaults.erase(name);
  }
  Result<Settings> settings = read_settings(call.typed, defaults, job.variables());
  if (settings) return run_step(call, job, std::move(*settings));
  const Arguments given = with_variables("srun", call.typed, call.variables, false);
  return {W_EXITCODE(refuse_options(settings.error(), given, messages), 0)};
}

int refuse_job_id(const std::string& id, const Error& cause) {
  if (cause.code == ErrorCode::Forbidden || cause.code == ErrorCode::Unsupported) {
    messages.failure(formatted("srun: error: Unable to create step for job {}: ", id), cause);
    return 1;
  }
  messages.failure(formatted("srun: error: Unable to confirm allocation for job {}: ", id), cause);
  messages.say("Check SLURM_JOB_ID environment variable. Expired or invalid job " + id);
  return 1;
}

int run_in_job(Invocation& call, const std::string& id) {
  const bool is_own = id == text_of(call.variables, "SLURM_JOB_ID");
  if (is_own && !text_of(call.variables, "DROVER_SLURM_COMMANDS").empty()) {
    messages.error("this job is on a Slurm pool, where the steps are Slurm's own");
    messages.hint("run srun, and not `drover srun`");
    return 1;
  }
  if (is_own && !text_of(call.variables, "DROVER_JOB_DIR").empty()) {
    Result<Job> job = Job::enter(call.variables);
    if (!job) return refuse_job_id(id, job.error());
    return os::exit_code_of(run_step(call, *job).wait_status);
  }
  Result<client::Client> client = client::Client::connect();
  if (!client) return refuse_job_id(id, client.error());
  Result<Job> job = Job::visit(*client, id);
  if (!job) return refuse_job_id(id, job.error());
  call.is_visitor = !is_own;
  if (call.is_visitor) adopt_variables(job->variables(), call.variables);
  return os::exit_code_of(run_step(call, *job).wait_status);
}

Result<int> run_in_allocation(Invocation& call, Allocation& allocation,
                              std::optional<Duration> patience) {
  const std::string& id = allocation.id();
  bool was_queued = false;
  const auto start = TRY(allocation.await_start(call.signals, patience, [&](const auto& report) {
    was_queued = true;
    if (report.reason == Reason::Held)
      call.inform("Job is in held state, pending scheduler release");
    call.inform(formatted("job {} queued and waiting for resources", id));
  }));
  if (start == Allocation::Start::too_late) {
    return fail(ErrorCode::Conflict, "Requested nodes are busy", allocation.last_message());
  }
  if (start != Allocation::Start::running) {
    call.inform(formatted("Job allocation {} has been revoked", id));
    if (start == Allocation::Start::revoked) messages.hint(allocation.last_message());
    return 1;
  }
  if (was_queued) call.inform(formatted("job {} has been allocated resources", id));
  Job job = TRY(allocation.tether());
  adopt_variables(job.variables(), call.variables);
  call.variables.erase("SLURM_NODE_ALIASES");
  const StepOutcome outcome = run_step(call, job);
  if (outcome.is_job_ending) allocation.note_revocation();
  if (outcome.cause == Reason::Cancelled) {
    job.leave();
  } else {
    allocation.release(job, outcome.wait_status);
  }
  return os::exit_code_of(outcome.wait_status);
}

Result<int> allocate(Invocation& call, const Arguments& given, JobDraft& draft) {
  const Settings settings = TRY(read_settings(call.typed, call.variables, {}));
  TRY(Allocation::draft(given, settings.booking.name, true, draft));
  client::Client client = TRY(prepare_job(draft, messages));
  if (given.has("test-only")) {
    TRY(try_job(client, draft, messages));
    return 0;
  }
  Allocation allocation(client, TRY(submit_job(client, draft, messages))->id);
  return run_in_allocation(call, allocation, settings.patience);
}

int list_mpi_types() {
  print(formatted("MPI plugin types are...\n\tnone\n{}", load_pmix() ? "\tpmix\n" : ""));
  return 0;
}

int run_as_typed(Invocation& call) {
  const std::string id =
      call.typed.value("jobid").value_or(text_of(call.variables, "SLURM_JOB_ID"));
  call.allocates = id.empty();
  const Arguments given = with_variables("srun", call.typed, call.variables, call.allocates);
  if (const auto checked = read_settings(call.typed, call.variables, {}); !checked) {
    return refuse_options(checked.error(), given, messages);
  }
  warn_of_idle_options(given, call.allocates, messages);
  if (given.value("mpi") == "pmi2") {
    messages.warning("--mpi=pmi2: there is no PMI-2 here, so the tasks get PMIx");
    messages.hint(
        "an MPI that speaks only PMI-2 would run each task as a separate world: start it with its "
        "own mpirun, or use one built with PMIx");
  }
  if (!call.allocates && given.has("test-only")) {
    messages.error("--test-only is for a new job, and this srun would start a step in job " + id);
    return 1;
  }
  if (!call.allocates) return run_in_job(call, id);
  JobDraft draft;
  const Result<int> status = allocate(call, given, draft);
  return status ? *status : refuse_job(status.error(), draft, messages, allocation_lead);
}

}  // namespace

int srun(const Words& words) {
  if (words == Words{keeper_mode}) return run_keeper();
  if (words == Words{supervisor_mode}) return run_supervisor();
  if (words == Words{holder_mode}) return run_holder();

  const std::vector<Option> table = option_table("srun");
  std::optional<Arguments> typed = read_arguments("srun", table, words, Operands::last);
  if (!typed) return bad_syntax;
  if (typed->has("version")) return print_version();
  if (typed->has("help") || typed->has("usage")) {
    print(help_for("srun [OPTIONS...] executable [args...]", table));
    return 0;
  }
  if (typed->value("mpi") == "list") return list_mpi_types();
  if (typed->operands.empty()) {
    messages.fatal("No command given to execute.");
    return 1;
  }
  if (std::ranges::count(typed->operands, ":") > 0) {
    messages.error("heterogeneous steps, whose parts are joined by \":\", are not supported");
    messages.hint("use --multi-prog, or start several steps in the background");
    return 1;
  }
  // Its signals are never let through, or a late one would take the place of the exit status.
  Invocation call{std::move(*typed)};
  ::_exit(run_as_typed(call));
}

}  // namespace drover::slurm_commands
