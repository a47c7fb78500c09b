#include "engines/slurm/probe.h"

#include <cstdlib>

#include "base/random.h"
#include "base/text.h"
#include "engines/slurm/refusals.h"
#include "os/file.h"

namespace drover::engines::slurm {
namespace {

/// Takes the runner and a file, and says how far it gets. A site's prolog may print lines too.
constexpr const char* script = R"(echo "drover-node $SLURMD_NODENAME"
[ -r "$2" ] && echo drover-seen && true > "$2.reply" && echo drover-written && exec "$1" --probe "$2")";

std::string node_in(std::string_view output) {
  constexpr std::string_view lead = "drover-node ";
  const auto at = output.find(lead);
  if (at == std::string_view::npos) return {};
  output.remove_prefix(at + lead.size());
  return printable(output.substr(0, output.find('\n')));
}

}  // namespace

Probe probe(const Client& client, const JobPlace& place, const std::string& runner,
            const std::string& partition, std::chrono::seconds wait) {
  using enum Probe::Outcome;
  const std::string file = place.directory() + "/probe";
  const std::string token = to_hex(random_bytes(16));
  if (const Result<> written = os::replace_file(file, token + '\n', 0600); !written) {
    return {not_run, "", written.error().message};
  }
  std::vector<std::string> options{
      "--partition=" + partition, "--nodes=1", "--ntasks=1", "--time=1", "--mpi=none", "--chdir=/"};
  for (const auto& [variable, option] :
       {std::pair{"SLURM_ACCOUNT", "account"}, {"SLURM_QOS", "qos"}, {"SLURM_GPUS", "gpus"}}) {
    if (const char* value = std::getenv(variable)) {
      options.push_back(formatted("--{}={}", option, value));
    }
  }
  const auto end = client.run_on_node(options, {"/bin/sh", "-c", script, "sh", runner, file}, wait);
  if (!end) return {not_run, "", end.error().message};

  const auto says = [&](std::string_view text) {
    return end->output.find(text) != std::string::npos;
  };
  Probe found{proved, node_in(end->output), refusal_of("srun", *end).message};
  if (found.node.empty()) {
    found.outcome = tells_of_waiting(end->errors) ? no_node_free : not_run;
  } else if (!says("drover-seen")) {
    found.outcome = unseen;
  } else if (!says("drover-written")) {
    found.outcome = read_only;
  } else if (!says(token) || end->exit_code != 0) {
    found.outcome = runner_failed;
  }
  return found;
}

}  // namespace drover::engines::slurm
