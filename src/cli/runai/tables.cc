// What each of Run:ai's flags means here, or what to do without it.

#include <algorithm>

#include "base/text.h"
#include "cli/runai/flags.h"
#include "cli/runai/translations.h"

namespace drover::cli::runai {
namespace {

/// They are applied in this order, so one that looks at Drover's flags follows those that give
/// them.
constexpr Alias alias_table[] = {
    {{"-c", "",
      "What follows `--` replaces the image's entry point, as it always does here. `--command` "
      "with no text is the same"},
     "",
     command_switch},
    {{"--name-prefix", "TEXT", "`--name`, with a hyphen and five random characters after it"},
     "",
     name_prefix},
    {{"--environment-variable", "K=V", "`--env`"}, "--env"},
    {{"--env-secret", "VAR=SECRET,key=KEY", "`--secret VAR=SECRET.KEY`"}, "", secret_variable},
    {{"--working-dir", "PATH", "`--start-in`"}, "--start-in"},
    {{"--image-pull-policy", "Always|IfNotPresent|Never", "`--image-pull`"}, "", pull_policy},
    {{"--large-shm", "",
      "A container's /dev/shm is already as large as its memory, unless `--shm-size` says "
      "otherwise"}},
    {{"--run-as-user", "",
      "A workload already runs as you, except on Kubernetes, where it has its image's user"}},
    {{"--gpu-devices-request", "N", "`--gpus`"}, "", whole_gpus},
    {{"--gpu-portion-request", "PART", "`--gpu-fraction`"}, "--gpu-fraction"},
    {{"--gpu-memory-request", "SIZE", "`--gpu-memory`"}, "--gpu-memory"},
    {{"--gpu-portion-limit", "PART", "Taken only if it equals the request"}, "", gpu_limit},
    {{"--gpu-memory-limit", "SIZE", "Taken only if it equals the request"}, "", gpu_limit},
    {{"--gpu-request-type", "portion|memory", "Taken only with the request of that kind"},
     "",
     gpu_request_type},
    {{"--cpu-core-request", "N", "`--cpus`, but only counted: it is no limit"}, "--cpus"},
    {{"--cpu-core-limit", "N", "`--cpu-limit`"}, "--cpu-limit"},
    {{"--cpu-memory-request", "SIZE", "`--memory`, but only counted: it is no limit"}, "--memory"},
    {{"--cpu-memory-limit", "SIZE", "`--memory-limit`"}, "--memory-limit"},
    {{"--preemptibility", "preemptible|non-preemptible", "`--preemptible`"}, "", preemptibility},
    {{"--node-pools", "NAME", "`--pool`"}, "--pool"},
    {{"--backoff-limit", "N", "`--retries`"}, "--retries"},
    {{"--restart-policy", "Always|OnFailure|Never",
      "Without `--backoff-limit`, OnFailure is `--retries 6` and Never is `--retries 0`. Always is "
      "only for `--type inference`"},
     "",
     restart_policy},
    {{"--termination-grace-period", "DURATION", "`--grace-period`"}, "--grace-period"},
    {{"--runs", "N", "An `--array` of N runs from 0, one at a time without `--parallelism`"},
     "",
     runs_as_array},
    {{"--parallelism", "N", "How many of those run at once; without `--runs`, N runs"},
     "",
     runs_as_array},
    {{"--workers", "N",
      "`--nodes` N + 1, for the master; N with mpi, whose first pod is also the launcher, and with "
      "jax. It needs `--framework`"},
     "",
     workers_as_nodes},
    {{"--no-master", "", "Makes `--workers N` N pods"}, "", no_master},
    {{"--slots-per-worker", "N", "`--processes-per-node`"}, "--processes-per-node"},
    {{"--clean-pod-policy", "Running", "Taken only as Running, which is what Drover does"},
     "",
     clean_pod_policy},
    {{"--datasource", "type=TYPE,name=NAME", "`--data-source NAME`; the name alone identifies it"},
     "",
     data_source},
    {{"--external-url", "container=PORT", "`--connection port-PORT=PORT`"}, "", external_url},
    {{"--metric-threshold-percentage", "N", "`--target-percentage`"}, "--target-percentage"},
    {{"--metric-threshold", "N",
      "`--target`. With `--metric` concurrency or throughput, the percentage is by default 70"},
     "",
     metric_threshold},
    {{"--concurrency-hard-limit", "N", "`--concurrency-limit`; 0 sets none"}, "", hard_limit},
    {{"--scale-down-delay-seconds", "N", "`--scale-down-delay`"}, "", seconds_as_duration},
    {{"--scale-to-zero-retention-seconds", "N", "`--scale-to-zero-after`"},
     "",
     seconds_as_duration},
    {{"--request-timeout-seconds", "N", "`--request-timeout`"}, "", seconds_as_duration},
};

constexpr Refusal refusal_table[] = {
    {"", "--attach --tty --stdin",
     "`drover run` shows the output, and `drover shell W` opens a terminal in a running workload"},
    {"--annotation", "", "use `--label`, or `kubernetes.pod` in a spec"},
    {"--compute", "", "save the resources with `drover template save`, and use `--template`"},
    {"--environment", "", "use `--software` or `--template`; `--env` sets a variable"},
    {"--env-my-credentials", "", "store it with `drover secret set`, and use `--secret VAR=NAME`"},
    {"--image-pull-my-credentials", "",
     "store it with `drover secret set`, and use `--registry-login USER@HOST=NAME`"},
    {"--env-pod-field-ref", "",
     "use the DROVER_ variables, or submit a manifest with a `fieldRef` by `-f`"},
    {"--node-type", "", "name a pool of such nodes with `--pool`"},
    {"--exclude-node", "",
     "choose other nodes with `--pool`, or have an administrator run `drover node drain NODE`"},
    {"--auto-deletion-time-after-completion", "", "remove it with `drover delete W`"},
    {"--pod-running-timeout --wait-for-submit", "",
     "`submit` returns once it is queued, and `drover wait W --timeout DURATION` waits for its "
     "end"},
    {"--initialization-timeout-seconds", "",
     "give `probes.startup` in a spec; `--rollout-timeout` limits an update's replicas"},
    {"--master-command --master-args --master-environment-variable --master-cpu-core-request "
     "--master-cpu-core-limit --master-cpu-memory-request --master-cpu-memory-limit "
     "--master-gpu-devices-request --master-gpu-portion-request --master-gpu-portion-limit "
     "--master-extended-resource --master-restart-policy",
     "--master-no-pvcs", "give the master its own entry of `distributed.roles` in a spec"},
    {"--existing-pvc --datavolume", "",
     "run `drover data-source create NAME --pvc CLAIM --mount-path PATH` once, and use "
     "`--data-source NAME`"},
    {"--new-pvc", "",
     "keep its files in its working directory, which `drover cp` reads; `--data-source` mounts an "
     "existing claim"},
    {"--host-path --nfs", "",
     "for a directory that the nodes have mounted, run `drover data-source create NAME --host-path "
     "PATH` once, and use `--data-source NAME`"},
    {"--s3", "",
     "run `drover data-source create NAME --bucket BUCKET` once, and use `--data-source NAME`"},
    {"--git-sync", "",
     "run `drover data-source create NAME --git URL` once, and use `--data-source NAME`"},
    {"--configmap-map-volume", "",
     "run `drover data-source create NAME --config-file PATH` once, and use `--data-source NAME`"},
    {"--secret-volume", "", "store it with `drover secret set`, and use `--secret-file VAR=NAME`"},
    {"--empty-dir-volume", "", "give `volumes` and `mounts` in a spec"},
    {"--port", "",
     "use `--connection NAME=PORT` for a web application, `--serving-port PORT` for a model "
     "server, or `drover port-forward W PORT` for any port"},
    {"--run-as-uid --run-as-gid --supplemental-groups --user-group-source --capability "
     "--seccomp-profile --toleration --extended-resource --preferred-pod-topology-key "
     "--required-pod-topology-key",
     "--run-as-non-root --privileged --allow-privilege-escalation --host-ipc --host-network",
     "on a Kubernetes pool, give the pod's own fields as `kubernetes.pod` in a spec"},
    {"", "--create-home-dir", "leave it out: a container has a HOME that it can write"},
};

/// Flags of Run:ai's other commands, with spaces between their names.
struct Habit {
  std::string_view command;
  std::string_view flags;
  std::string_view instead;
};

constexpr Habit habit_table[] = {
    {"list", "-p --project", "use `--filter project==NAME`"},
    {"list", "-A --all", "leave it out: every project that you may see is listed"},
    {"list", "--status", "use `--filter phase==PHASE`"},
    {"list", "--type", "use `--filter type==TYPE`"},
    {"list", "--table --yaml", "it prints a table, unless you give `--json` or `--csv`"},
    {"logs", "-t", "use `--tail N`"},
    {"logs", "--since --since-time --timestamps", "a log keeps no times; use `--tail N`"},
};

}  // namespace

std::string_view instead_of(const Command& command, std::string_view flag) {
  for (const Habit& habit : habit_table) {
    if (habit.command == command.name && std::ranges::count(split(habit.flags, ' '), flag) > 0) {
      return habit.instead;
    }
  }
  if ((flag == "-p" || flag == "--project") && command.usage.starts_with('W')) {
    return "leave it out: a workload's name or id finds it in any project";
  }
  return {};
}

std::span<const Alias> aliases() {
  return alias_table;
}

std::span<const Refusal> refusals() {
  return refusal_table;
}

}  // namespace drover::cli::runai
