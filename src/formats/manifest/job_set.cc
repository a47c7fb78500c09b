// A JobSet is one gang, with a role for each of its replicated jobs.

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/expansion.h"
#include "formats/manifest/kinds.h"
#include "formats/manifest/metadata.h"
#include "model/limits.h"

namespace drover::formats::manifest {
namespace {

struct ReplicatedJob {
  Value name;
  Number replicas;
  Number pods;  ///< Of each replica.
  Number backoff_limit;
  Value spec;  ///< What is left of its Job's.
  Value pod_template;
};

Result<> check_order(Reading& reading, Value& entry) {
  const Value waits = TRY(take_maps(entry, "dependsOn"));
  for (const Value& wait : waits.items) {
    if (value_at(wait, "status").text != "Complete") continue;
    return refuse(wait, "a JobSet's jobs all run together, so none can wait for another's end",
                  "submit them one by one, each with --depends-on", ErrorCode::Unsupported);
  }
  reading.pass_over(waits, "all the pods start together");
  return {};
}

Result<ReplicatedJob> read_replicated_job(Reading& reading, Value entry) {
  ReplicatedJob job{TRY(take_required_text(entry, "name")),
                    TRY(take_number(entry, "replicas", 0, limits::nodes))};
  TRY(check_order(reading, entry));
  Value job_template = TRY(take_map(entry, "template"));
  job.spec = TRY(take_spec(job_template));
  job.pod_template = TRY(take_map(job.spec, "template"));
  job.pods = TRY(take_number(job.spec, "parallelism", 1, limits::nodes));
  const Number completions = TRY(take_number(job.spec, "completions", 1));
  if (completions.count > job.pods.count.value_or(1)) {
    return refuse(completions.source,
                  "a JobSet's pods all run together, and these would take turns",
                  "make parallelism the same, or submit it as a Job", ErrorCode::Unsupported);
  }
  if (completions.count) job.pods = completions;
  job.backoff_limit = TRY(take_number(job.spec, "backoffLimit", 0));
  job.spec.erase("completionMode");
  reading.warn_of_rest(job_template);
  reading.warn_of_rest(entry, "replicas");
  return job;
}

/// A role's pods are counted by one index, so several jobs of several pods need a role each.
Result<> add_roles(Reading& reading, const ReplicatedJob& job, const Peers& peers,
                   std::vector<Role>& roles) {
  const std::int64_t replicas = job.replicas.count.value_or(1);
  const bool is_role_of_jobs = replicas > 1 && job.pods.count.value_or(1) == 1;
  for (std::int64_t i = 0; i < (is_role_of_jobs ? 1 : replicas); ++i) {
    if (roles.size() == limits::roles) {
      return refuse(job.replicas.source,
                    formatted("a JobSet may have {} jobs of several pods", limits::roles),
                    "give fewer replicas, each with more parallelism");
    }
    const std::string index = is_role_of_jobs ? "$(DROVER_ROLE_INDEX)" : std::to_string(i);
    const std::string job_name =
        escaped(formatted("{}-{}-", reading.name, job.name.text)).append(index);
    PodFacts facts{.peers = peers};
    facts.marks = {{"jobset.sigs.k8s.io/jobset-name", escaped(reading.name)},
                   {"jobset.sigs.k8s.io/replicatedjob-name", escaped(job.name.text)},
                   {"jobset.sigs.k8s.io/replicatedjob-replicas", std::to_string(replicas)},
                   {"jobset.sigs.k8s.io/job-index", index},
                   {"jobset.sigs.k8s.io/coordinator", "$(DROVER_MASTER_ADDR)"},
                   {"job-name", job_name},
                   {"batch.kubernetes.io/job-name", job_name}};
    add_completion_index(facts, job.pods.count > 1 ? "$(DROVER_ROLE_INDEX)" : "0");
    const bool is_numbered = replicas > 1 && !is_role_of_jobs;
    roles.push_back(
        {text_at(job.name, is_numbered ? formatted("{}-{}", job.name.text, i) : job.name.text),
         is_role_of_jobs ? job.replicas : job.pods,
         TRY(read_pod(reading, job.pod_template, {std::move(facts)}))});
  }
  return {};
}

/// Makes the coordinator the first pod.
Result<> read_coordinator(Value& spec, std::vector<ReplicatedJob>& jobs) {
  Value coordinator = TRY(take_map(spec, "coordinator"));
  if (is_empty(coordinator)) return {};
  const Value name = TRY(take_required_text(coordinator, "replicatedJob"));
  const auto job = std::ranges::find_if(
      jobs, [&](const ReplicatedJob& each) { return each.name.text == name.text; });
  if (job == jobs.end()) return refuse(name, "there is no such job", "name one of replicatedJobs");
  std::rotate(jobs.begin(), job, job + 1);
  for (const Value& index : coordinator.items) {
    if (index.text == "0") continue;
    return refuse(index, "only a job's first pod can be the coordinator", "make it 0");
  }
  return {};
}

Result<> read_policies(Reading& reading, Value& spec, std::vector<ReplicatedJob>& jobs) {
  Value failure = TRY(take_map(spec, "failurePolicy"));
  Number retries = TRY(take_number(failure, "maxRestarts", 0));
  for (const ReplicatedJob& job : jobs) {
    if (job.backoff_limit.count > retries.count) retries = job.backoff_limit;
  }
  set_retries(reading, retries);
  reading.warn_of_rest(failure, "maxRestarts");
  for (ReplicatedJob& job : jobs) {
    TRY(read_deadlines(reading, job.spec));
    reading.warn_of_rest(job.spec, "parallelism completions backoffLimit activeDeadlineSeconds");
  }
  const Value success = TRY(take_map(spec, "successPolicy"));
  const std::size_t targets = value_at(success, "targetReplicatedJobs").items.size();
  if (value_at(success, "operator").text == "Any" || (targets > 0 && targets < jobs.size())) {
    reading.warn(success, "it has no effect: the workload runs until all its pods have ended",
                 "have the others end too, or give it --time-limit");
  }
  const Value startup = TRY(take_map(spec, "startupPolicy"));
  if (value_at(startup, "startupPolicyOrder").text == "InOrder") {
    reading.pass_over(startup, "all the pods start together");
  }
  TRY(read_deadlines(reading, spec));
  return read_suspend(reading, spec);
}

}  // namespace

Result<> read_job_set(Reading& reading, Value& document) {
  set_type(reading, document, WorkloadType::training);
  Value spec = TRY(take_spec(document));
  Value entries = TRY(take_maps(spec, "replicatedJobs"));
  std::vector<ReplicatedJob> jobs;
  for (Value& entry : entries.items) {
    ReplicatedJob job = TRY(read_replicated_job(reading, std::move(entry)));
    if (job.replicas.count != 0) jobs.push_back(std::move(job));
  }
  if (jobs.empty()) return refuse(entries, "it has no replicatedJobs to run", "give one");
  TRY(read_coordinator(spec, jobs));

  Value network = TRY(take_map(spec, "network"));
  Peers peers{.subdomain = TRY(take_text(network, "subdomain")).text};
  if (peers.subdomain.empty()) peers.subdomain = reading.name;
  for (const char* key : {"enableDNSHostnames", "publishNotReadyAddresses"}) network.erase(key);
  reading.warn_of_rest(network, "subdomain");
  for (const ReplicatedJob& job : jobs) {
    peers.stems.push_back(formatted("{}-{}-", reading.name, job.name.text));
  }
  peers.first = peers.stems[0] + "0-0";

  std::vector<Role> roles;
  for (const ReplicatedJob& job : jobs) TRY(add_roles(reading, job, peers, roles));
  TRY(read_policies(reading, spec, jobs));
  reading.warn_of_rest(spec, "failurePolicy successPolicy network suspend");
  put(reading.spec, "distributed", placed(entries, Value::map().add("nodes", {})));
  return write_roles(reading, std::move(roles), false);
}

}  // namespace drover::formats::manifest
