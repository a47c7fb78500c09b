#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/server_history.h"
#include "cli/simulation_display.h"
#include "formats/trace.h"
#include "model/limits.h"
#include "os/file.h"
#include "simulator/figures.h"
#include "simulator/simulate.h"

namespace drover::cli {
namespace {

using simulator::Setup;

constexpr std::int64_t largest_node = 1'000'000;

template <class T>
Result<T> about_file(const std::string& path, Result<T> result) {
  if (!result) result.error().file = path == "-" ? "stdin" : path;
  return result;
}

Result<std::string> read_input(const std::string& path) {
  const Fd file = path == "-" ? Fd() : TRY(os::open_file(path, O_RDONLY));
  return about_file(path, formats::read_decompressed(file ? file.get() : STDIN_FILENO));
}

/// Each key of the file replaces that of `document`.
Result<Setup> setup_from(const std::string& path, Value document) {
  if (path.empty()) return simulator::read_setup(document);
  const Value file = TRY(about_file(path, parse_yaml(TRY(read_input(path)))));
  if (file.kind == Value::Kind::map) {
    for (const Value& item : file.items) document.set(item.key, item);
  } else if (file.kind != Value::Kind::null) {
    document = file;
  }
  return about_file(path, simulator::read_setup(document));
}

template <class T>
Result<std::optional<T>> flag_as(Invocation& invocation, std::string_view flag) {
  if (!invocation.has(flag)) return std::nullopt;
  const Result<T> read = from_value<T>(Value::of(invocation.value(flag)));
  if (!read) return invocation.misuse_of(flag, read.error());
  return *read;
}

Result<std::optional<std::int64_t>> count_flag(Invocation& invocation, std::string_view flag,
                                               std::int64_t least, std::int64_t most) {
  const auto count = TRY(invocation.number(flag, least));
  if (count <= most) return count;
  return invocation.misuse_of(
      flag, {.message = formatted("found {}", *count), .hint = formatted("give at most {}", most)});
}

Result<> apply_size_flags(Invocation& invocation, Setup& setup) {
  for (const std::string_view flag : {"--cpus", "--gpus", "--nodes", "--tenants"}) {
    if (!invocation.has(flag) || setup.config.pools.size() == 1) continue;
    return invocation.misuse(formatted("{} is for one pool, and there are several", flag),
                             "give each pool its cpus, gpus and nodes in the file of --config");
  }
  PoolConfig& pool = setup.config.pools[0];
  if (const auto cpus = TRY(count_flag(invocation, "--cpus", 1, largest_node))) {
    pool.cpus = whole(*cpus);
  }
  if (const auto gpus = TRY(count_flag(invocation, "--gpus", 0, largest_node))) {
    pool.gpus = static_cast<int>(*gpus);
  }
  if (const auto nodes = TRY(count_flag(invocation, "--nodes", 1, limits::nodes))) {
    setup.nodes[pool.name] = *nodes;
  }
  if (invocation.has("--tenants")) {
    const std::string path = invocation.value("--tenants");
    setup.tenants = TRY(about_file(path, formats::read_tenants(TRY(read_input(path)))));
  }
  return {};
}

Result<> apply_policy_flags(Invocation& invocation, Setup& setup) {
  Policy& policy = setup.config.scheduling.policy;
  policy = invocation.value("--policy") == "default"
               ? Scheduling().policy
               : TRY(flag_as<Policy>(invocation, "--policy")).value_or(policy);
  if (invocation.has("--preemptible")) {
    setup.rules.push_back({.preemptible = invocation.is_on("--preemptible")});
  }
  setup.project_by = TRY(flag_as<simulator::Grouping>(invocation, "--project-by"));
  setup.grace_period = TRY(flag_as<Duration>(invocation, "--grace-period")).value_or(0s);
  setup.checkpoint_interval = TRY(flag_as<Duration>(invocation, "--checkpoint-interval"));
  if (setup.checkpoint_interval.value_or(1s) >= 1s) return {};
  return invocation.misuse_of("--checkpoint-interval", {.message = "it is under a second",
                                                        .hint = "leave it out for no checkpoints"});
}

Result<Setup> setup_of(Invocation& invocation, Value document) {
  Setup setup = TRY(setup_from(invocation.value("--config"), std::move(document)));
  TRY(apply_size_flags(invocation, setup));
  TRY(apply_policy_flags(invocation, setup));
  return setup;
}

Result<simulator::Simulation> simulate_history(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  Setup setup = TRY(setup_of(invocation, TRY(fetch_setup(client))));
  return simulator::simulate(TRY(fetch_history(client)), std::move(setup));
}

Result<simulator::Simulation> simulate_file(Invocation& invocation) {
  const std::string& path = invocation.operands[0];
  Setup setup = TRY(setup_of(invocation, Value::map()));
  Trace trace = TRY(about_file(path, formats::read_trace(TRY(read_input(path)))));
  return about_file(path, simulator::simulate(std::move(trace), std::move(setup)));
}

Result<int> simulate(Invocation& invocation) {
  TRY(invocation.not_both("--csv", "--json"));
  const bool from_server = invocation.is_on("--history");
  if (from_server != invocation.operands.empty()) {
    return invocation.misuse("simulate needs either a trace or --history");
  }
  const auto [report, jobs] =
      TRY(from_server ? simulate_history(invocation) : simulate_file(invocation));
  show_warnings(report.warnings);
  if (invocation.is_on("--csv")) return done(print(simulator::jobs_as_csv(jobs)));
  return done(invocation.json() ? print_line(to_json(report)) : print_simulation(report));
}

}  // namespace

std::vector<Command> simulate_commands() {
  return {{
      .name = "simulate",
      .usage = "TRACE [flags]",
      .summary = "Replay past jobs, to try a policy or a purchase",
      .details = "Needs no server. TRACE is SWF, the Philly CSV, or the output of `sacct -P` or "
                 "`drover list --csv`; it may be compressed, and - is standard input. What the "
                 "flags leave open about the cluster is taken from the trace.",
      .examples = {"drover simulate kth-sp2.swf --policy easy",
                   "drover simulate sacct.txt --nodes 12 --gpus 8 --config trial.yaml",
                   "drover simulate philly.csv --tenants tenants.csv --preemptible",
                   "drover simulate --history --gpus 16"},
      .flags = {{"--history", "", "Replay the server's workloads, on its pools and projects"},
                {"--config", "FILE", "A server's configuration; it may also list projects"},
                {"--policy", "fair|easy", "The default policy, or textbook EASY backfilling"},
                {"--nodes", "N", "How many nodes there are"},
                {"--gpus", "N", "GPUs of each node"},
                {"--cpus", "N", "CPUs of each node"},
                {"--tenants", "FILE", "A CSV of tenant,nodes: the cluster and the quotas"},
                {"--project-by", "group|user|none", "What names a job's project"},
                {"--preemptible", "", "Make every job preemptible, or with =false none"},
                {"--checkpoint-interval", "D", "How often jobs save their work (default: never)"},
                {"--grace-period", "D", "How long a preempted job takes to stop (default: 0s)"},
                {"--csv", "", "Print a row for each job instead of the report"}},
      .most_operands = 1,
      .run = simulate,
  }};
}

}  // namespace drover::cli
