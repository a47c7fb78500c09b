// Slurm's words and exit statuses for a job that is refused.

#include <algorithm>

#include "base/text.h"
#include "slurm_commands/submission.h"

namespace drover::slurm_commands {
namespace {

constexpr int bad_syntax = 255;

constexpr auto no_such_nodes = "Requested node configuration is not available";
constexpr auto against_policy =
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";

/// By the start of the field or option at fault. The first that fits counts.
constexpr std::pair<std::string_view, std::string_view> controllers_words[] = {
    {"--array", "Invalid job array specification"},
    {"--dependency", "Job dependency problem"},
    {"--exclude", "Invalid node name specified"},
    {"--licenses", "Invalid license specification"},
    {"--nodelist", "Invalid node name specified"},
    {"--nodes", "Node count specification invalid"},
    {"array", "Invalid job array specification"},
    {"dependsOn", "Job dependency problem"},
    {"distributed", no_such_nodes},
    {"pools", no_such_nodes},
    {"project", "Invalid account or account/partition combination specified"},
    {"queue", "Invalid partition name specified"},
    {"resources.licenses", "Invalid license specification"},
    {"resources", no_such_nodes},
    {"timeLimit", "Requested time limit is invalid (missing or exceeds some limit)"},
};

/// What a real Slurm has said, without what the server and its trial put before that.
std::optional<std::string> real_slurms_words(std::string_view message) {
  constexpr std::string_view own_lead = "Slurm refuses it: ";
  if (!message.starts_with(own_lead)) return std::nullopt;
  for (const std::string_view lead : {own_lead, std::string_view("sbatch: "), test_only_lead}) {
    if (message.starts_with(lead)) message.remove_prefix(lead.size());
  }
  return std::string(message);
}

std::string words_for(const Error& cause) {
  const std::string& field = cause.field;
  if (field.starts_with("--") && cause.code == ErrorCode::TooLarge) return no_such_nodes;
  if (is_among(field, "queue project") && cause.code == ErrorCode::Conflict) return against_policy;
  if (field == "queue" && cause.code == ErrorCode::Forbidden) {
    return "User's group not permitted to use this partition";
  }
  for (const auto& [start, words] : controllers_words) {
    if (field.starts_with(start)) return std::string(words);
  }
  return cause.code == ErrorCode::NotFound ? cause.message : slurm_words_for(cause);
}

/// The server's hints name the flags of `drover submit`.
std::string in_slurms_flags(std::string hint) {
  if (hint.starts_with("pass --cpus ") || hint.starts_with("pass --memory ")) return "ask for less";
  for (const auto& [ours, theirs] :
       {std::pair<std::string_view, std::string_view>{"--queue ", "--partition="},
        {"pass --project ", "pass --account="},
        {"--time-limit", "--time"}}) {
    if (const auto at = hint.find(ours); at != std::string::npos)
      hint.replace(at, ours.size(), theirs);
  }
  return hint;
}

const formats::sbatch::Option* option_at_fault(const Error& cause, const JobDraft& draft) {
  const formats::sbatch::Option* found = nullptr;
  for (const formats::sbatch::Option& option : draft.options.all()) {
    if (option.line == cause.line && cause.field == formatted("--{}", option.kind->name)) {
      found = &option;
    }
  }
  return found;
}

/// Nothing for an option that Slurm leaves to its controller.
std::optional<int> refuse_option(const formats::sbatch::Option& option, const Error& cause,
                                 const Messages& messages) {
  const std::string_view name = option.kind->name;
  if (cause.code == ErrorCode::TooLarge || is_among(name, "array dependency exclude licenses") ||
      name == "nodelist" || (name == "nodes" && option.value == "0")) {
    return std::nullopt;
  }
  if (cause.message.find("together with --mem") != std::string::npos) {
    messages.fatal("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
    return 1;
  }
  if (name.starts_with("ntasks") || name.starts_with("cpus-per") || name == "mincpus") {
    messages.error(formatted("Invalid numeric value \"{}\" for --{}.", option.value, name));
    return 1;
  }
  if (name.starts_with("gpus") || is_among(name, "gres tres-per-task")) {
    messages.error("Invalid generic resource (gres) specification");
    return 1;
  }
  messages.error(name == "nodes" ? formatted("\"{}\" is not a valid node count", option.value)
                                 : formatted("Invalid --{} specification", name));
  return bad_syntax;
}

}  // namespace

int refuse_job(const Error& cause, const JobDraft& draft, const Messages& messages,
               std::string_view lead) {
  Error placed = placed_in(draft.file, cause);
  placed.hint = in_slurms_flags(cause.hint);
  if (const formats::sbatch::Option* option = option_at_fault(cause, draft)) {
    if (const auto status = refuse_option(*option, cause, messages)) {
      messages.explain(placed);
      return *status;
    }
  }
  if (cause.field == "queue" && cause.code == ErrorCode::Invalid) {
    messages.error("invalid partition specified: " + draft.file.spec.queue);
  }
  if (cause.field == "resources.memory")
    messages.error("Memory specification can not be satisfied");
  const std::optional<std::string> relayed = real_slurms_words(cause.message);
  const std::string words = relayed ? *relayed : words_for(cause);
  const bool is_in_own_words = relayed || words == cause.message;
  const std::string place = placed.line > 0 ? formatted("{}:{}: ", placed.file, placed.line) : "";
  const std::string line = formatted("{}{}{}", lead, is_in_own_words ? place : "", words);
  if (lead == test_only_lead) {
    print_to_errors(printable(line) + "\n");
  } else {
    messages.say(line);
  }
  if (is_in_own_words) {
    if (!relayed) messages.hint(placed.hint);
  } else {
    messages.explain(placed);
  }
  return 1;
}

}  // namespace drover::slurm_commands
