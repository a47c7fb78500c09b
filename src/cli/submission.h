#pragma once

// What the commands that send a spec have in common.

#include "cli/console.h"
#include "cli/draft.h"
#include "client/client.h"

namespace drover::cli {

/// A spec that needs only to be sent.
struct Submission {
  client::Client client;
  SpecDraft draft;

  /// `position` is its place among its file's workloads, each of which needs a key of its own.
  Result<client::WorkloadReply> send(const Invocation& invocation, std::size_t position = 0);
};

std::vector<Flag> with_spec_flags(std::string_view file_help, bool submits);
std::vector<Flag> submission_flags();
bool is_dry_run(const Invocation& invocation);

/// From a template, a file or the argument vector.
Result<SpecDraft> draft_submission(Invocation& invocation);

/// Connects, settles where it runs, and uploads its inputs.
Result<Submission> prepare(Invocation& invocation, SpecDraft draft);

/// Shows the warnings, or gives the refusal, that are true of the file where it is going.
Result<> judge_file(Source& source, const std::function<bool()>& goes_to_slurm);

/// What a spec's `inputs` must hold. A dry run only makes sure that they are there.
Result<std::vector<std::string>> send_inputs(client::Client& client, const Invocation& invocation,
                                             const std::vector<std::string>& paths,
                                             const std::string& directory);

/// Shows a reply's warnings. They and a refusal are pointed at the flag or line that caused them.
template <class Reply>
Result<Reply> reported(Result<Reply> reply, const Source& source, const Invocation& invocation) {
  if (!reply) return source.blame(reply.error(), invocation);
  for (const std::string& text : reply->value.warnings) {
    // A warning begins with its field, if it has one.
    warn(source.blame({.message = text, .field = text.substr(0, text.find(": "))}, invocation)
             .value());
  }
  return reply;
}

}  // namespace drover::cli
