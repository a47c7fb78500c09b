#include "base/text.h"
#include "client/destination.h"
#include "formats/origin.h"
#include "formats/sbatch/variables.h"
#include "slurm_commands/sbatch_parts.h"

namespace drover::slurm_commands {
namespace {

using formats::sbatch::Options;

constexpr Messages messages("sbatch");

bool has(const Options& options, std::string_view name) {
  return options.last(name) != nullptr;
}

void remark_on_options(JobDraft& draft) {
  for (const formats::sbatch::Option& option : draft.options.all()) {
    const std::string_view name = option.kind->name;
    if (has(draft.options, "verbose") && draft.options.last(name) == &option) {
      messages.say(formatted("{:<20}: {}", name, option.value.empty() ? "set" : option.value));
    }
    if (option.line > 0 &&
        (name == "wrap" || name == "help" || name == "usage" || name == "version")) {
      draft.file.warnings.push_back(option.blame({.message = "it has no effect in a script"}));
    }
  }
}

/// A script relies on its directory, and only `drover submit` can send one along.
Result<> check_remote(const WorkloadSpec& spec) {
  if (spec.work_dir.starts_with('/')) {
    messages.warning(
        "the server is on another machine, so of your variables the job gets only "
        "those of --export=NAME=VALUE");
    return {};
  }
  return fail(ErrorCode::Unsupported,
              "the server is on another machine, which does not have this directory",
              "give --chdir with a full path there, or use `drover submit -f SCRIPT`, which "
              "uploads this one");
}

Result<int> submit(JobDraft& draft) {
  client::Client client = TRY(prepare_job(draft, messages));
  const WorkloadSpec& spec = draft.file.spec;
  const Result<> checked =
      client.address().socket.empty() ? check_remote(spec) : check_launch(draft);
  if (!checked) {
    return fail(checked.error().field.empty() ? checked.error()
                                              : draft.file.locate(checked.error()));
  }
  if (has(draft.options, "test-only")) {
    TRY(try_job(client, draft, messages));
    return 0;
  }

  const client::WorkloadReply job = TRY(submit_job(client, draft, messages));
  if (!has(draft.options, "quiet")) {
    print(
        formatted("{}{}\n", has(draft.options, "parsable") ? "" : "Submitted batch job ", job->id));
  }
  if (!has(draft.options, "wait")) return 0;
  Result<int> status = wait_for_job(client, job.value, messages);
  if (status) return status;
  messages.error(status.error());
  return 1;
}

int refuse(const Error& cause, const JobDraft& draft) {
  return refuse_job(
      cause, draft, messages,
      has(draft.options, "test-only") ? test_only_lead : "error: Batch job submission failed: ");
}

int refuse_locally(const Words& words, const JobDraft& draft) {
  const Error& cause = *draft.file.local_refusal;
  if (draft.options.unknown().empty()) return refuse(cause, draft);
  if (cause.line == 0) return refuse_words(words, cause, messages);
  return refuse_directive(draft.file.spec.script, placed_in(draft.file, cause), messages);
}

}  // namespace

int sbatch(const Words& words) {
  JobDraft draft;
  Result<Options> of_variables = formats::sbatch::options_in(formats::own_environment());
  if (!of_variables) return refuse(of_variables.error(), draft);
  draft.options = std::move(*of_variables);
  draft.options.allow_for_slurm(client::has_slurm_pool);
  const auto rest = draft.options.parse(words, 0);
  if (!rest) return refuse_words(words, rest.error(), messages);
  if (has(draft.options, "version")) return print_version();
  if (has(draft.options, "help") || has(draft.options, "usage")) {
    print(has(draft.options, "help") ? sbatch_help() : sbatch_usage());
    return 0;
  }

  const Words operands(rest->begin(), rest->end());
  if (const Refusal refusal = read_script(operands, draft, messages)) {
    if (!operands.empty() && !draft.options.unknown().empty()) {
      messages.explain(draft.options.unknown()[0].refusal);
      messages.hint("if it is a plugin's and takes a value, join the two with =");
    }
    return *refusal;
  }
  remark_on_options(draft);
  if (const Result<> applied = apply_options(draft); !applied)
    return refuse(applied.error(), draft);
  suit_to_pool(draft);
  if (draft.file.local_refusal) return refuse_locally(words, draft);
  if (const Refusal refusal = read_export_file(draft, messages)) return *refusal;
  if (!operands.empty()) {
    draft.file.spec.batch->script_path =
        formats::absolute_path(draft.file.name).value_or(draft.file.name);
  }
  const Result<int> status = submit(draft);
  return status ? *status : refuse(status.error(), draft);
}

}  // namespace drover::slurm_commands
