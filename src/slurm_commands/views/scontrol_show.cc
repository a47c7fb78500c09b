#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "os/file.h"
#include "slurm_commands/views/cluster.h"
#include "slurm_commands/views/scontrol.h"
#include "slurm_commands/views/slurm_ids.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands::scontrol_verbs {
namespace {

using client::Client;
using Name = std::optional<std::string>;

void print_record(Words lines, const Manner& manner) {
  for (std::string& line : lines) line = printable(line);
  print(manner.in_one_line ? join(lines, " ") + "\n" : join(lines, "\n   ") + "\n\n");
}

int say_none(std::string_view text, const Manner& manner, int status = 0) {
  if (!manner.is_quiet) print(printable(text) + "\n");
  return status;
}

Result<Selection> selection_for(const Name& name, bool with_steps) {
  auto ids = parse_job_ids(name.value_or(""));
  if (!ids) return fail(ErrorCode::NotFound, "", "name a job as 12 or 12_3");
  Selection selection{.ids = std::move(*ids), .query = {.steps = with_steps}};
  if (selection.ids.empty()) selection.query.since = now() - least_job_age;
  return selection;
}

Result<int> show_jobs(const Name& name, const Manner& manner) {
  Selection selection = TRY(selection_for(name, manner.with_details));
  auto client = TRY(Client::connect());
  std::vector<Job> jobs = TRY(select_by_either_id(client, selection)).jobs;
  if (jobs.empty() && name) return fail(ErrorCode::NotFound, "");
  if (jobs.empty()) return say_none("No jobs in the system", manner);
  // As Slurm does, the record that has an array's own id comes first.
  std::ranges::sort(jobs, {},
                    [](const Job& job) { return std::tuple{job.attempt.id, job.attempt.index}; });
  for (const Job& job : jobs) print_record(describe_job(job, manner.with_details), manner);
  return 0;
}

Result<int> show_steps(const Name& name, const Manner& manner) {
  Selection selection = TRY(selection_for(name, true));
  selection.query = {.live = true, .steps = true};
  auto client = TRY(Client::connect());
  const Selected selected = TRY(select_by_either_id(client, selection));
  bool has_any = false;
  for (const Job& job : selected.jobs) {
    for (const Job& step : steps_meant(job, selection.ids)) {
      if (has_ended(step.step->phase)) continue;
      print_record(describe_step(step), manner);
      has_any = true;
    }
  }
  if (has_any) return 0;
  return name ? say_none(formatted("Job step {} not found", *name), manner, 1)
              : say_none("No job steps in the system", manner);
}

Result<int> show_nodes(const Name& name, const Manner& manner) {
  Words wanted = TRY(expand_host_list(name.value_or("")));
  auto client = TRY(Client::connect());
  const Cluster cluster = TRY(load_cluster(client));
  wanted = TRY(machines_of(client, cluster, wanted));
  std::map<std::string, Words> partitions;
  for (const QueueReport& queue : cluster.queues) {
    for (const NodeReport& node : cluster.machines(&queue))
      partitions[node.name].push_back(queue.name);
  }
  const std::vector<NodeReport> nodes = cluster.machines();
  if (wanted.empty()) std::ranges::transform(nodes, std::back_inserter(wanted), &NodeReport::name);
  int status = 0;
  for (const std::string& host : wanted) {
    const auto node = std::ranges::find(nodes, host, &NodeReport::name);
    if (node == nodes.end()) {
      status = say_none(formatted("Node {} not found", host), manner, 1);
    } else {
      print_record(describe_node(*node, partitions[host]), manner);
    }
  }
  return status;
}

Result<int> show_partitions(const Name& name, const Manner& manner) {
  auto client = TRY(Client::connect());
  const Cluster cluster = TRY(load_cluster(client));
  if (name && std::ranges::count(cluster.queues, *name, &QueueReport::name) == 0) {
    return say_none(formatted("Partition {} not found", *name), manner, 1);
  }
  for (const QueueReport& queue : cluster.queues) {
    if (name && queue.name != *name) continue;
    const std::vector<NodeReport> machines = cluster.machines(&queue);
    print_record(describe_partition(queue, machines), manner);
    if (machines.empty() && !queue.partition.empty()) {
      messages.hint(formatted(
          "Drover does not know the nodes and limits of {}; Slurm's own scontrol shows them",
          queue.name));
    }
  }
  return 0;
}

Result<int> show_licenses(const Name& name, const Manner& manner) {
  auto client = TRY(Client::connect());
  const auto list = TRY(client.licenses({client::largest_page}));
  if (list->licenses.empty()) return say_none("No licenses configured in Slurm.", manner);
  for (const LicenseReport& license : list->licenses) {
    if (name && license.name != *name) continue;
    print(formatted("LicenseName={}{}Total={} Used={} Free={} Reserved=0 Remote=no\n", license.name,
                    manner.in_one_line ? " " : "\n    ", license.total, license.in_use,
                    std::max<std::int64_t>(license.total - license.in_use, 0)));
  }
  return 0;
}

Result<int> show_reservations(const Name& name, const Manner& manner) {
  return name ? say_none(formatted("Reservation {} not found", *name), manner, 1)
              : say_none("No reservations in the system", manner);
}

/// The settings that tools look for, and that have a meaning here.
Result<int> show_config(const Name& name, const Manner& manner) {
  auto client = TRY(Client::connect());
  const auto status = TRY(client.status());
  const std::pair<std::string, std::string> settings[] = {
      {"AccountingStorageType", "accounting_storage/slurmdbd"},
      {"BOOT_TIME", moment_text(status->started_at)},
      {"ClusterName", "drover"},
      {"DefMemPerNode", "UNLIMITED"},
      {"DependencyParameters", "kill_invalid_depend"},
      {"DROVER_VERSION", status->version},
      {"GresTypes", "gpu"},
      {"JobAcctGatherType", "jobacct_gather/none"},
      {"JobRequeue", "0"},
      {"KillWait", formatted("{} sec", default_grace_period / 1s)},
      {"MaxArraySize", std::to_string(limits::array_length)},
      {"MaxMemPerNode", "UNLIMITED"},
      {"MinJobAge", formatted("{} sec", least_job_age / 1s)},
      {"PreemptMode", "REQUEUE"},
      {"SchedulerType", "sched/backfill"},
      {"SelectType", "select/cons_tres"},
      {"SLURM_VERSION", std::string(slurm_release)},
      {"SlurmctldHost[0]", status->host}};
  std::string text;
  for (const auto& [key, value] : settings) {
    if (name && to_lower(*name) != to_lower(key)) continue;
    text += formatted("{:<23} = {}\n", key, printable(value));
  }
  if (text.empty()) return say_none(formatted("Setting {} not found", *name), manner, 1);
  print(formatted("Configuration data as of {}\n{}", moment_text(now()), text));
  return 0;
}

Result<int> show_hostnames(const Name& name, const Manner& /*manner*/) {
  std::string list = name.value_or(variable("SLURM_JOB_NODELIST"));
  if (list.empty() && !name) list = variable("SLURM_NODELIST");
  if (list.empty()) messages.error("host list is empty");
  const Words hosts = TRY(expand_host_list(list));
  if (!hosts.empty()) print(join(hosts, "\n") + "\n");
  return 0;
}

Result<Words> hosts_to_compress(const Name& name) {
  if (!name) return fail(ErrorCode::Invalid, "invalid encode argument", "give hosts, as in n1,n2");
  if (*name != "-" && !name->starts_with('/')) return expand_host_list(*name);
  std::string text = TRY(os::read_file(*name == "-" ? "/dev/stdin" : *name));
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == ' ' || c == '\t'; }, ',');
  return expand_host_list(join(comma_list(text), ","));
}

Result<int> show_hostlist(const Name& name, const Manner& /*manner*/) {
  print(compress_host_list(TRY(hosts_to_compress(name))) + "\n");
  return 0;
}

Result<int> show_sorted_hostlist(const Name& name, const Manner& /*manner*/) {
  Words hosts = TRY(hosts_to_compress(name));
  std::ranges::sort(hosts, [](const std::string& a, const std::string& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  print(compress_host_list(hosts) + "\n");
  return 0;
}

struct Entity {
  std::string_view name;
  std::size_t least_letters;
  Result<int> (*show)(const Name&, const Manner&);
  std::string_view lead;  ///< Of the line that reports a failure.
};

constexpr Entity entities[] = {
    {"jobs", 1, show_jobs, "slurm_load_jobs error: "},
    {"jobid", 1, show_jobs, "slurm_load_jobs error: "},
    {"steps", 2, show_steps, "slurm_get_job_steps error: "},
    {"nodes", 1, show_nodes, "slurm_load_node error: "},
    {"nodename", 1, show_nodes, "slurm_load_node error: "},
    {"partitions", 1, show_partitions, "slurm_load_partitions error: "},
    {"partitionname", 1, show_partitions, "slurm_load_partitions error: "},
    {"licenses", 1, show_licenses, "slurm_load_licenses error: "},
    {"reservations", 1, show_reservations, ""},
    {"config", 1, show_config, "slurm_load_ctl_conf error: "},
    {"hostnames", 5, show_hostnames, "scontrol: error: "},
    {"hostlist", 5, show_hostlist, "scontrol: error: "},
    {"hostlistsorted", 9, show_sorted_hostlist, "scontrol: error: "},
};

}  // namespace

int show(const Words& words, const Manner& manner) {
  const std::size_t equals = words[0].find('=');
  const std::string word = words[0].substr(0, equals);
  const bool has_name = equals != std::string::npos;
  if (words.size() > (has_name ? 1U : 2U)) return refuse("too many arguments for keyword:show");
  Name name;
  if (has_name) name = words[0].substr(equals + 1);
  if (words.size() == 2) name = words[1];
  for (const Entity& entity : entities) {
    if (!abbreviates(word, entity.name, entity.least_letters)) continue;
    const Result<int> status = entity.show(name, manner);
    if (status) return *status;
    if (entity.lead.starts_with("scontrol")) {
      messages.error(status.error());
    } else {
      messages.failure(entity.lead, status.error());
    }
    return 1;
  }
  refuse(formatted("invalid entity:{} for keyword:show ", word));
  messages.hint(
      "Drover shows job, step, node, partition, licenses, config, hostnames, hostlist and "
      "hostlistsorted");
  return 1;
}

}  // namespace drover::slurm_commands::scontrol_verbs
