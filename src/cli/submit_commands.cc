#include "base/text.h"
#include "cli/attendant.h"
#include "cli/check_report.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/draft.h"
#include "cli/following.h"
#include "cli/output_tail.h"
#include "cli/rollout.h"
#include "cli/submission.h"
#include "cli/sweep_progress.h"
#include "cli/wait_display.h"
#include "client/asking.h"
#include "client/destination.h"
#include "formats/manifest/manifest.h"

namespace drover::cli {
namespace {

using client::Client;
using client::WorkloadReply;

Result<> judge_patch_file(PatchDraft& draft, const Invocation& invocation) {
  return judge_file(draft, [&] {
    const auto patched = [&]() -> Result<WorkloadSpec> {
      Client client = TRY(Client::connect());
      Value document = to_value(TRY(client.get(invocation.operands[0]))->spec);
      merge_patch(document, draft.patch);
      return from_value<WorkloadSpec>(document);
    }();
    return patched && client::goes_to_slurm(*patched);
  });
}

Result<> print_id(const Invocation& invocation, const WorkloadReply& reply) {
  return print_line(invocation.json() ? reply.json : std::to_string(reply->id));
}

Result<int> dry_run(Client& client, const WorkloadSpec& spec, const Source& source,
                    const Invocation& invocation, const std::string& applied_software = "") {
  const client::Call call{.method = "POST",
                          .path = "/workloads/dry-run",
                          .query = client::given({{"appliedSoftware", applied_software}}),
                          .json = to_json(spec)};
  const auto reply = TRY(reported(client.ask<WaitReport>(call), source, invocation));
  return done(invocation.json() ? print_line(reply.json) : print_wait_report(reply.value));
}

/// None of a file's workloads is submitted if one of them would be refused.
Result<> try_all(std::vector<Submission>& submissions, const Invocation& invocation) {
  for (auto& [client, draft] : submissions) {
    if (const auto tried = client.dry_run(draft.spec); !tried) {
      return draft.blame(tried.error(), invocation);
    }
  }
  return {};
}

Result<int> submit(Invocation& invocation) {
  std::vector<SpecDraft> drafts =
      invocation.has("--template")
          ? std::vector{TRY(draft_submission(invocation))}
          : TRY(draft_specs(invocation, invocation.value("--file"), client::has_slurm_pool));
  std::vector<Submission> submissions;
  submissions.reserve(drafts.size());
  for (SpecDraft& draft : drafts) submissions.push_back(TRY(prepare(invocation, std::move(draft))));
  if (submissions.size() > 1 && !is_dry_run(invocation)) TRY(try_all(submissions, invocation));
  for (std::size_t i = 0; i < submissions.size(); ++i) {
    Submission& each = submissions[i];
    if (is_dry_run(invocation)) {
      TRY(dry_run(each.client, each.draft.spec, each.draft, invocation));
    } else {
      TRY(print_id(invocation, TRY(each.send(invocation, i))));
    }
  }
  return 0;
}

/// Passes on the output of each attempt of one run, and returns the run as it ended.
Result<WorkloadReply> stream_attempts(Client& client, const std::string& run, Attendant& attendant,
                                      const net::BodySink& sink) {
  for (int attempt = 1;; ++attempt) {
    const auto read = client.read_log(run, {.attempt = attempt, .extent = {.follow = true}}, sink);
    const auto is_over = [&](const WorkloadReport& report) {
      return is_settled(report) || report.attempt > attempt;
    };
    if (!read && !means_no_log(read.error())) {
      // What keeps its log from being read may also keep it from starting, and that says more.
      const auto has_begun = [&](const WorkloadReport& report) {
        return report.started_at.has_value() || is_over(report);
      };
      const WorkloadReply begun = TRY(wait_until(client, TRY(client.get(run)), has_begun, 250ms));
      if (begun->reason != Reason::LaunchFailure) return fail(read.error());
    }
    WorkloadReply latest = TRY(wait_until(client, TRY(client.get(run)), is_over, 250ms));
    if (latest->attempt <= attempt || latest->deleted_at) return latest;
    note(formatted("{} goes on with attempt {}", run, attempt + 1));
    attendant.expect_attempt();
  }
}

int exit_status_of(const WorkloadReport& workload) {
  if (workload.phase == Phase::Completed) return 0;
  const bool failed = workload.phase == Phase::Failed || workload.phase == Phase::Debugging;
  return failed && workload.exit_code > 0 ? *workload.exit_code : 1;
}

Result<int> run_to_end(Invocation& invocation) {
  if (is_dry_run(invocation)) return submit(invocation);
  Submission submission = TRY(prepare(invocation, TRY(draft_submission(invocation))));
  Client& client = submission.client;
  Attendant attendant(client.address());
  const WorkloadReply submitted = TRY(submission.send(invocation));
  attendant.attend(client::reference_to(submitted.value));
  outlast_restarts(client);

  const int stream = invocation.json() ? STDERR_FILENO : STDOUT_FILENO;
  OutputTail tail(stream);
  const auto sink = [&](std::string_view bytes) {
    tail.add(bytes);
    if (!bytes.empty()) attendant.hear_output();
    return write_all(stream, bytes, "the output");
  };
  WorkloadReply last = submitted;
  if (submitted->sweep) {
    note(
        formatted("sweep {0}: `drover results {0}` shows its results, and `drover logs {0}_N` the "
                  "output of a run",
                  submitted->id));
    last = TRY(follow_sweep(client, submitted));
  } else {
    TRY(for_each_run(submitted.value, [&](const std::string& run) -> Result<bool> {
      last = TRY(stream_attempts(client, run, attendant, sink));
      return !last->deleted_at && (last->started_at || !Attendant::interrupted());
    }));
    if (submitted->runs) last = TRY(wait_until(client, submitted, is_settled, 1min));
  }

  if (last->phase != Phase::Completed) {
    note(formatted(
        "{} {}", last->id,
        last->deleted_at ? "was deleted" : tail.without_repeat(standing_text(last.value))));
  }
  if (invocation.json()) TRY(print_line(last.json));
  return exit_status_of(last.value);
}

Result<int> check(Invocation& invocation) {
  if (invocation.operands.empty() == !invocation.has("--file")) {
    return invocation.misuse("check needs one file", "write: drover check FILE");
  }
  TRY(invocation.not_both("--list-runs", "--json"));
  std::vector<SpecDraft> drafts =
      TRY(draft_specs(invocation, invocation.operands.empty() ? invocation.value("--file")
                                                              : invocation.operands[0]));
  for (SpecDraft& draft : drafts) {
    if (&draft != drafts.data() && !invocation.json()) TRY(print_line("---"));
    TRY(print_check_report(draft, invocation));
  }
  return 0;
}

/// Puts in the argument vector, whose meaning depends on what the workload runs.
Result<> add_argument_vector(Client& client, const Invocation& invocation, Value& patch) {
  if (invocation.argument_vector.empty()) return {};
  const Value* script = patch.find("script");
  bool is_script = script != nullptr && !script->text.empty();
  if (script == nullptr) {
    const WorkloadSpec stored = TRY(client.get(invocation.operands[0]))->spec;
    // An entry's script goes with the entry.
    const bool is_replaced =
        patch.find("software") != nullptr && !stored.software.empty() && !stored.batch;
    is_script = !stored.script.empty() && !is_replaced;
  }
  set_argument_vector(patch, invocation.argument_vector, is_script);
  return {};
}

/// Turns the paths in a patch into what the server takes.
Result<> resolve_paths(Client& client, const Invocation& invocation, PatchDraft& draft) {
  Value& patch = draft.patch;
  const Value* directory = patch.find("workDir");
  if (directory != nullptr && directory->is_scalar() && !client.address().socket.empty()) {
    patch.set("workDir", Value::of(TRY(absolute_path(directory->text))));
  }
  const Value* inputs = patch.find("inputs");
  if (inputs == nullptr || inputs->items.empty()) return {};
  const auto paths = TRY(from_value<std::vector<std::string>>(*inputs));
  patch.set("inputs", to_value(TRY(send_inputs(client, invocation, paths, draft.input_directory))));
  if (patch.find("workDir") == nullptr) patch.set("workDir", {});
  return {};
}

Result<int> dry_run_copy(Client& client, const PatchDraft& draft, const Invocation& invocation) {
  WorkloadSpec original = TRY(client.get(invocation.operands[0]))->spec;
  original.hold = false;
  const std::string applied = draft.patch.find("software") == nullptr ? original.software : "";
  original.software.clear();  // It has all that its entry gave, and that may have changed since.
  Value document = to_value(original);
  merge_patch(document, draft.patch);
  const auto spec = from_value<WorkloadSpec>(document);
  if (!spec) return draft.blame(spec.error(), invocation);
  return dry_run(client, *spec, draft, invocation, applied);
}

/// A patch replaces a list, and --connection is to add to the workload's.
Result<> keep_connections(Client& client, const Invocation& invocation, bool is_copy,
                          Value& patch) {
  if (!invocation.has("--connection") || invocation.has("--file") || invocation.has("--software"))
    return {};
  const WorkloadReply stored = TRY(client.get(invocation.operands[0]));
  std::vector<ConnectionSpec> all = stored->spec.connections;
  // Whoever copies another's workload does not take over its guests.
  if (is_copy && stored->user != TRY(client.status())->user) {
    for (Sharing& sharing : all) sharing = {};
  }
  for (const auto& added : TRY(from_value<std::vector<ConnectionSpec>>(patch.at("connections")))) {
    const auto old = std::ranges::find(all, added.name, &ConnectionSpec::name);
    if (old == all.end()) {
      all.push_back(added);
    } else if (added.port) {
      old->port = added.port;
      old->socket = false;
    }
  }
  patch.set("connections", to_value(all));
  return {};
}

/// A manifest says all of what it has fields for, so what it leaves out is removed.
Result<> complete_manifest(Client& client, const Invocation& invocation, PatchDraft& draft) {
  if (!draft.is_manifest()) return {};
  formats::manifest::make_replacement(draft.patch, TRY(client.get(invocation.operands[0]))->spec);
  return {};
}

Result<int> copy(Invocation& invocation) {
  PatchDraft draft = TRY(draft_patch(invocation, client::has_slurm_pool));
  TRY(judge_patch_file(draft, invocation));
  Client client = TRY(Client::connect());
  TRY(add_argument_vector(client, invocation, draft.patch));
  TRY(keep_connections(client, invocation, true, draft.patch));
  TRY(complete_manifest(client, invocation, draft));
  if (const Result<> resolved = resolve_paths(client, invocation, draft); !resolved) {
    return draft.blame(resolved.error(), invocation);
  }
  if (is_dry_run(invocation)) return dry_run_copy(client, draft, invocation);
  auto reply =
      client.copy(invocation.operands[0], draft.patch, invocation.value("--idempotency-key"));
  return done(print_id(invocation, TRY(reported(std::move(reply), draft, invocation))));
}

Result<int> update(Invocation& invocation) {
  PatchDraft draft = TRY(draft_patch(invocation, client::has_slurm_pool));
  if (draft.patch.items.empty() && invocation.argument_vector.empty()) {
    return invocation.misuse("there is nothing to change", "give flags, a command, or -f FILE");
  }
  TRY(judge_patch_file(draft, invocation));
  Client client = TRY(Client::connect());
  TRY(add_argument_vector(client, invocation, draft.patch));
  TRY(keep_connections(client, invocation, false, draft.patch));
  TRY(complete_manifest(client, invocation, draft));
  const WorkloadReply reply =
      TRY(reported(client.update(invocation.operands[0], draft.patch), draft, invocation));
  if (!invocation.json()) TRY(print_line(update_text(reply.value)));
  if (invocation.is_on("--wait")) return follow_rollout(client, reply, invocation.json());
  return invocation.json() ? done(print_line(reply.json)) : 0;
}

std::vector<Flag> check_flags() {
  std::vector<Flag> flags = with_spec_flags("", false);
  flags.insert(flags.begin(), {"--list-runs", "", "Print the values of a sweep's runs, as CSV"});
  return flags;
}

std::vector<Flag> update_flags(std::string_view file_help) {
  std::vector<Flag> flags = with_spec_flags(file_help, false);
  flags.insert(flags.begin() + 1,
               {"--wait", "", "Follow an inference workload's rollout; exit 1 if it is dropped"});
  return flags;
}

}  // namespace

std::vector<Command> submit_commands() {
  constexpr auto patch_file = "A manifest, or YAML with the fields to change; null removes one";
  return {
      {.name = "submit",
       .usage = "[flags] -- COMMAND... | -f FILE [flags] [-- ARGUMENT...]",
       .summary = "Queue a workload and print its id",
       .details = "Flags override the file. On the server's machine it runs in the current "
                  "directory with your environment, unless it has inputs. From another machine "
                  "that directory is uploaded, without what .gitignore names.",
       .examples = {"drover submit --name resnet -g 2 --time-limit 4h -- python train.py",
                    "drover submit -f job.sbatch", "drover submit --software jupyterlab -g 1",
                    "drover submit --dry-run -f train.yaml -g 8",
                    "drover submit --array 1-100%10 --input data.zip --input solve -- ./solve"},
       .flags = submission_flags(),
       .takes_argument_vector = true,
       .takes_runai_flags = true,
       .run = submit},
      {.name = "run",
       .usage = "[flags] -- COMMAND... | -f FILE [flags] [-- ARGUMENT...]",
       .summary = "Submit, print the output, and exit with the workload's status",
       .details = "Ctrl-C stops the workload, and a second one detaches. With --json the output "
                  "goes to standard error. A sweep shows its progress instead of output.",
       .examples = {"drover run -g 1 -- nvidia-smi", "drover run -f train.yaml -e EPOCHS=1"},
       .flags = submission_flags(),
       .takes_argument_vector = true,
       .takes_runai_flags = true,
       .run = run_to_end},
      {.name = "check",
       .usage = "FILE [flags]",
       .summary = "Show how a spec, job script or manifest is read; needs no server",
       .examples = {"drover check job.sbatch", "drover check train.yaml --gpus 4 --json"},
       .flags = check_flags(),
       .most_operands = 1,
       .takes_argument_vector = true,
       .takes_runai_flags = true,
       .run = check},
      {.name = "copy",
       .usage = "W [flags] [-- COMMAND...]",
       .summary = "Submit a workload's spec again, and print the new id",
       .details = "Flags change the copy. It takes a fresh name unless --name is given.",
       .examples = {"drover copy 12", "drover copy resnet -e LR=0.01 --name resnet-slow"},
       .flags = with_spec_flags(patch_file, true),
       .least_operands = 1,
       .most_operands = 1,
       .takes_argument_vector = true,
       .run = copy},
      {.name = "update",
       .usage = "W [flags] [-- COMMAND...]",
       .summary = "Change a workload's spec, from its next attempt on or by a rollout",
       .details = "An inference workload's replicas are replaced one at a time, and the old ones "
                  "stay if the new ones never become ready. Type, project, inputs, directory and "
                  "indexes cannot change. --samples gives a sweep's new total.",
       .examples = {"drover update 12 --memory 32Gi && drover resume 12",
                    "drover update 12 --samples 2000 --parallel 32",
                    "echo 'timeLimit: null' | drover update 12 -f -",
                    "drover update model --image vllm/vllm-openai:latest --wait"},
       .flags = update_flags(patch_file),
       .least_operands = 1,
       .most_operands = 1,
       .takes_argument_vector = true,
       .run = update},
  };
}

}  // namespace drover::cli
