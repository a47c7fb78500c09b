#include "slurm_commands/submission.h"

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "client/destination.h"
#include "formats/origin.h"
#include "formats/script/job_script.h"
#include "model/gang.h"
#include "model/host_list.h"
#include "slurm_commands/views/slurm_ids.h"

namespace drover::slurm_commands {
namespace {

/// A node also answers to its short name, and to the names of the pods that stand for nodes on it.
bool is_name_of(const NodeReport& node, std::string_view name) {
  const auto dash = name.rfind('-');
  const std::string_view machine =
      parse_integer(name.substr(dash + 1)) ? name.substr(0, dash) : name;
  const std::string_view short_name = split(node.name, '.')[0];
  return name == node.name || name == short_name || machine == node.name || machine == short_name ||
         name.starts_with("127.0.");
}

/// All of a server's nodes are one machine, so --nodelist and --exclude leave nothing to choose.
Result<> check_node_names(client::Client& client, JobDraft& draft, const Messages& messages) {
  const formats::sbatch::Option* wanted = draft.options.last("nodelist");
  const formats::sbatch::Option* excluded = draft.options.last("exclude");
  if ((wanted == nullptr && excluded == nullptr) || draft.goes_to_slurm()) return {};
  std::vector<NodeReport> nodes;
  const auto pools = TRY(client.pools());
  for (const PoolReport& pool : pools->pools) {
    nodes.insert(nodes.end(), pool.nodes.begin(), pool.nodes.end());
  }
  const auto is_known = [&](const std::string& name) {
    return std::ranges::any_of(nodes, [&](const auto& node) { return is_name_of(node, name); });
  };
  if (wanted != nullptr) {
    for (const std::string& name : TRY(expand_host_list(wanted->value))) {
      if (is_known(name)) continue;
      return fail(wanted->blame(
          {.message = "there is no node " + quote(name), .hint = "sinfo -N lists the nodes"}));
    }
  }
  if (excluded == nullptr) return {};
  const auto names = expand_host_list(excluded->value);
  if (!names) return fail(excluded->blame(names.error()));
  const auto is_excluded = [&](const NodeReport& node) {
    return std::ranges::any_of(*names, [&](const std::string& name) {
      return name == node.name || name == split(node.name, '.')[0];
    });
  };
  if (std::ranges::all_of(nodes, is_excluded)) {
    return fail(excluded->blame({.code = ErrorCode::TooLarge,
                                 .message = "it leaves no node to run on",
                                 .hint = "leave it out"}));
  }
  if (!names->empty()) {
    messages.warning(placed_in(
        draft.file, excluded->blame({.message = "it has no effect here: it names no machine"})));
  }
  return {};
}

/// The server counts the lines of the request, not of the script.
Error located(Error error, const JobDraft& draft) {
  error.line = 0;
  return error.field.empty() ? error : draft.file.locate(std::move(error));
}

/// A dependency is refused if it names a job by the id that Slurm has for it.
Error with_own_ids(Error refusal, client::Client& client, const WorkloadSpec& spec) {
  for (std::size_t at = 0; at < spec.depends_on.size(); ++at) {
    const auto number = parse_integer(spec.depends_on[at].workload);
    if (!number || refusal.field != formatted("dependsOn[{}].workload", at)) continue;
    if (const auto own = id_for_slurms(client, *number).value_or(std::nullopt)) {
      refusal.hint = formatted("Slurm's job {} is workload {}; give that id", *number, own->text);
    }
  }
  return refusal;
}

void show_warnings(const std::vector<std::string>& warnings, const JobDraft& draft,
                   const Messages& messages) {
  for (const std::string& text : warnings) {
    // A warning begins with its field, if it has one.
    messages.warning(located({.message = text, .field = text.substr(0, text.find(": "))}, draft));
  }
}

std::string local_time(TimePoint time) {
  const std::time_t seconds = time.time_since_epoch() / 1s;
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  std::string text(32, 0);
  text.resize(std::strftime(text.data(), text.size(), "%FT%T", &fields));
  return text;
}

}  // namespace

bool JobDraft::goes_to_slurm() {
  if (!is_for_slurm) is_for_slurm = client::goes_to_slurm(file.spec);
  return *is_for_slurm;
}

void suit_to_pool(JobDraft& draft) {
  if (draft.file.depends_on_pool() && draft.goes_to_slurm()) draft.file.assume_slurm_pool();
}

Error placed_in(const formats::SpecFile& file, Error error) {
  if (error.line > 0) error.file = file.name;
  return error;
}

Result<> apply_options(JobDraft& draft) {
  return formats::apply_script_options(
      draft.options, {.now = now(), .env = formats::own_environment(), .is_slurm_command = true},
      draft.file);
}

Result<client::Client> prepare_job(JobDraft& draft, const Messages& messages) {
  WorkloadSpec& spec = draft.file.spec;
  suit_to_pool(draft);
  for (const Error& warning : draft.file.warnings) messages.warning(placed_in(draft.file, warning));
  if (const Result<> valid = validate(spec); !valid) return fail(located(valid.error(), draft));
  client::Client client = TRY(client::Client::connect());
  TRY(formats::settle_origin(spec, !client.address().socket.empty(), client::this_host()));
  TRY(check_node_names(client, draft, messages));
  return client;
}

Result<client::WorkloadReply> submit_job(client::Client& client, const JobDraft& draft,
                                         const Messages& messages) {
  auto reply = client.submit(draft.file.spec, "");
  if (!reply) return fail(located(with_own_ids(reply.error(), client, draft.file.spec), draft));
  show_warnings(reply->value.warnings, draft, messages);
  return reply;
}

Result<> try_job(client::Client& client, const JobDraft& draft, const Messages& messages) {
  const WorkloadSpec& spec = draft.file.spec;
  const auto reply = client.dry_run(spec);
  if (!reply) return fail(located(with_own_ids(reply.error(), client, draft.file.spec), draft));
  const WaitReport& report = reply->value;
  show_warnings(report.warnings, draft, messages);

  const auto pools = TRY(client.pools());
  const auto pool = std::ranges::find_if(
      pools->pools, [](const PoolReport& each) { return !each.nodes.empty(); });
  std::string nodes;
  if (pool != pools->pools.end()) nodes = pool->work_dir ? "(unknown)" : pool->nodes[0].name;
  const std::optional<TimePoint> start = report.starts_now ? now() : report.expected_start;
  const Milli cpus =
      spec.distributed ? total_of(groups_of(spec)).cpus : spec.resources.counted().cpus;
  // No id is used up, and no job has the id 0.
  messages.say(formatted("Job 0 to start at {} using {} processors on nodes {} in partition {}",
                         start ? local_time(*start) : "Unknown", format_milli(cpus), nodes,
                         report.queue));
  if (!start) messages.hint(report.message);
  return {};
}

}  // namespace drover::slurm_commands
