#include "cli/submission.h"

#include "base/text.h"
#include "cli/directory_upload.h"
#include "cli/spec_flags.h"
#include "cli/upload.h"
#include "client/catalogue.h"
#include "client/destination.h"

namespace drover::cli {
namespace {

using client::Client;

/// A spec always has a type, so the entry's must be put in before it is sent.
Result<> settle_type(Client& client, SpecDraft& draft) {
  const std::string name = SoftwareChoice::of(draft.spec.software).name;
  if (name.empty() || draft.has_type) return {};
  const auto entry = client::get_software(client, name);
  if (entry) {
    draft.spec.type = entry->value.type;
    return {};
  }
  if (entry.error().code != ErrorCode::NotFound) return fail(entry.error());
  return fail_field("software", entry.error().message, entry.error().hint);
}

}  // namespace

Result<client::WorkloadReply> Submission::send(const Invocation& invocation, std::size_t position) {
  std::string key = invocation.value("--idempotency-key");
  if (!key.empty() && position > 0) key += formatted("/{}", position);
  return reported(client.submit(draft.spec, key), draft, invocation);
}

std::vector<Flag> with_spec_flags(std::string_view file_help, bool submits) {
  std::vector<Flag> flags = spec_flags();
  flags.insert(flags.begin(), {"--file", "FILE", file_help, 'f'});
  if (submits) {
    flags.push_back(
        {"--dry-run", "", "Submit nothing; say when it would start, and what it would preempt"});
    flags.push_back({"--idempotency-key", "KEY", "Makes a repeat of this command change nothing"});
  }
  return flags;
}

std::vector<Flag> submission_flags() {
  std::vector<Flag> flags =
      with_spec_flags("Drover YAML, a job script or a manifest; - for standard input", true);
  flags.insert(flags.begin() + 1,
               {"--template", "NAME", "Begin with one of `drover template list`"});
  for (const Flag& flag : directory_upload_flags()) flags.push_back(flag);
  return flags;
}

bool is_dry_run(const Invocation& invocation) {
  return invocation.is_on("--dry-run");
}

Result<SpecDraft> draft_submission(Invocation& invocation) {
  if (!invocation.has("--template")) {
    return draft_spec(invocation, invocation.value("--file"), client::has_slurm_pool);
  }
  TRY(invocation.not_both("--template", "--file"));
  const std::string name = invocation.value("--template");
  if (name.empty()) return invocation.misuse("--template is empty", "see `drover template list`");
  Client client = TRY(Client::connect());
  const auto saved = TRY(client::template_to_submit(client, invocation.value("--project"), name));
  return draft_spec(invocation, "", {}, &saved->spec);
}

Result<Submission> prepare(Invocation& invocation, SpecDraft draft) {
  TRY(judge_file(draft, [&] { return client::goes_to_slurm(draft.spec); }));
  Client client = TRY(Client::connect());
  if (const Result<> typed = settle_type(client, draft); !typed) {
    return draft.blame(typed.error(), invocation);
  }
  TRY(settle_origin(draft, !client.address().socket.empty()));
  auto inputs = send_inputs(client, invocation, draft.spec.inputs, draft.input_directory);
  if (!inputs) return draft.blame(inputs.error(), invocation);
  draft.spec.inputs = std::move(*inputs);
  if (client.address().socket.empty() && draft.spec.inputs.empty() && draft.spec.work_dir.empty() &&
      !draft.is_manifest()) {
    draft.spec.inputs = TRY(upload_current_directory(client, invocation));
  }
  return Submission{std::move(client), std::move(draft)};
}

Result<> judge_file(Source& source, const std::function<bool()>& goes_to_slurm) {
  if (!source.file) return {};
  formats::SpecFile& file = *source.file;
  if (file.depends_on_pool() && goes_to_slurm()) file.assume_slurm_pool();
  if (file.local_refusal) return fail(*file.local_refusal);
  for (const Error& warning : file.warnings) warn(warning);
  return {};
}

Result<std::vector<std::string>> send_inputs(Client& client, const Invocation& invocation,
                                             const std::vector<std::string>& paths,
                                             const std::string& directory) {
  if (!is_dry_run(invocation)) return upload_inputs(client, paths, directory);
  TRY(check_inputs(paths, directory));
  return paths;
}

}  // namespace drover::cli
