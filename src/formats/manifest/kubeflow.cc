// The jobs of Kubeflow's training operator and MPI operator.

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/expansion.h"
#include "formats/manifest/kinds.h"
#include "formats/manifest/metadata.h"
#include "model/limits.h"
#include "model/mpi_launch.h"

namespace drover::formats::manifest {
namespace {

struct Operator {
  std::string_view roles_key;
  std::string_view roles;  ///< In the order of their ranks.
  std::string_view container;
};

Operator operator_of(Framework framework) {
  switch (framework) {
    case Framework::pytorch: return {"pytorchReplicaSpecs", "Master Worker", "pytorch"};
    case Framework::mpi: return {"mpiReplicaSpecs", "Launcher Worker", ""};
    case Framework::tensorflow:
      return {"tfReplicaSpecs", "Chief Master Worker PS Evaluator", "tensorflow"};
    case Framework::jax: return {"jaxReplicaSpecs", "Worker", "jax"};
    case Framework::xgboost: break;
  }
  return {"xgbReplicaSpecs", "Master Worker", "xgboost"};
}

/// Each role's entry, by rank, with its key in lower case. One with no replicas is left out.
Result<std::vector<Value>> take_entries(Value& spec, const Operator& its) {
  Value given = TRY(take_map(spec, its.roles_key));
  for (Value& entry : given.items) {
    entry.key = to_lower(entry.key);
    TRY(expect_map(entry));
    if (is_among(entry.key, to_lower(its.roles))) continue;
    return refuse(entry, "this kind has no such role", formatted("its roles are: {}", its.roles));
  }
  std::vector<Value> entries;
  for (const std::string_view name : split(its.roles, ' ')) {
    Value entry = take(given, to_lower(name));
    if (is_given(entry) && value_at(entry, "replicas").text != "0") {
      entries.push_back(std::move(entry));
    }
  }
  if (!is_empty(given)) return refuse(given.items[0], "the role is given twice", "keep one");
  if (!entries.empty()) return entries;
  return refuse(given, formatted("it has no pods under {}", its.roles_key), "give a role");
}

PodFacts facts_of(const Reading& reading, const std::vector<Value>& entries,
                  const std::string& role, Framework framework) {
  PodFacts facts;
  facts.marks = {{"training.kubeflow.org/job-name", escaped(reading.name)},
                 {"training.kubeflow.org/replica-type", role},
                 {"training.kubeflow.org/job-role", role},
                 {"training.kubeflow.org/replica-index", "$(DROVER_ROLE_INDEX)"}};
  if (framework == Framework::pytorch || framework == Framework::xgboost ||
      framework == Framework::jax) {
    facts.variables["PYTHONUNBUFFERED"] = "1";
  }
  for (const Value& entry : entries) {
    facts.peers.stems.push_back(formatted("{}-{}-", reading.name, entry.key));
  }
  facts.peers.first = facts.peers.stems[0] + '0';
  return facts;
}

Result<> read_run_policy(Reading& reading, Value& spec, const Value& restarts) {
  Value policy = TRY(take_map(spec, "runPolicy"));
  // Early versions had these in the spec itself.
  for (const char* key :
       {"backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished", "cleanPodPolicy"}) {
    if (policy.find(key) == nullptr) put(policy, key, take(spec, key));
  }
  Number limit = TRY(take_number(policy, "backoffLimit", 0));
  if (!limit.count && is_given(restarts)) limit = {usual_retries, restarts};
  set_retries(reading, limit);
  TRY(read_deadlines(reading, policy));
  TRY(read_suspend(reading, policy));
  const Value cleaning = TRY(take_choice(policy, "cleanPodPolicy", "All Running None"));
  if (cleaning.text == "None") reading.pass_over(cleaning, "pods are removed, and their logs kept");
  Value scheduling = TRY(take_map(policy, "schedulingPolicy"));
  read_priority_class(reading, TRY(take_text(scheduling, "priorityClass")));
  for (const Value& item : scheduling.items) {
    reading.pass_over(item, "Drover does the queueing, and starts all the pods or none");
  }
  reading.warn_of_rest(policy, "backoffLimit activeDeadlineSeconds suspend cleanPodPolicy");
  return {};
}

Result<> read_pytorch_options(Reading& reading, Value& spec) {
  Value elastic = TRY(take_map(spec, "elasticPolicy"));
  for (const Value& count : {take(spec, "nprocPerNode"), take(elastic, "nProcPerNode")}) {
    if (count.text == "cpu") {
      reading.spec.at("env").set("PET_NPROC_PER_NODE", text_at(count, count.text));
    } else if (count.text != "auto" && count.text != "gpu") {
      reading.settle("distributed.processesPerNode", TRY(number_in(count, 1)).value());
    }
  }
  if (const Number restarts = TRY(take_number(elastic, "maxRestarts", 0)); restarts.count) {
    reading.spec.at("env").set("PET_MAX_RESTARTS", text_at(restarts.source, restarts.source.text));
  }
  if (!is_empty(elastic)) {
    std::vector<std::string> keys(elastic.items.size());
    std::ranges::transform(elastic.items, keys.begin(),
                           [](const Value& item) { return printable(item.key); });
    reading.warn(elastic,
                 "it runs with all its replicas and meets at the first, with no regard to " +
                     join(keys, ", "));
  }
  return {};
}

/// A spec's MPI command runs on every rank unless it names a launcher, and a Launcher's runs once.
void mend_launcher(Reading& reading, Value& role) {
  if (role.find("command") == nullptr) {
    Value args = take(role, "args");
    if (is_empty(args)) return;
    reading.warn(args, "these run as the command, and the image's entry point does not",
                 "the launcher needs no sshd, and no wait for the workers");
    put(role, "command", std::move(args));
  }
  std::vector<Value>& words = role.at("command").items;
  const auto names_one = [](const Value& word) { return names_mpi_launcher(word.text); };
  if (std::ranges::any_of(words, names_one)) return;
  words.insert(words.begin(), {Value::of("/bin/sh"), Value::of("-c"),
                               Value::of("exec \"$0\" \"$@\" # in place of mpirun")});
}

Result<> read_mpi_options(Reading& reading, Value& spec, std::vector<Role>& roles) {
  if (roles[0].name.text != "launcher") {
    return refuse(roles[0].name, "the job has no Launcher", "add one that calls mpirun");
  }
  Value& launcher = roles[0].pod.role;
  mend_launcher(reading, launcher);
  if (launcher.find("command") == nullptr) {
    return refuse(launcher,
                  "a Launcher needs a command, from which Drover learns that it runs once",
                  "give it the image's entry point, such as [mpirun, ./train]");
  }
  for (std::size_t i = 1; i < roles.size(); ++i) {
    Value& worker = roles[i].pod.role;
    const Value probes = take(worker, "probes");
    for (const Value& unused : {take(worker, "command"), take(worker, "args")}) {
      reading.pass_over(unused, "a worker runs only what the launcher starts, and needs no sshd");
    }
    for (const Value& probe : probes.items) reading.pass_over(probe, "a worker runs no sshd");
  }
  const Number slots = TRY(take_number(spec, "slotsPerWorker", 1));
  put(reading.spec, "distributed.processesPerNode",
      placed(slots.source, Value::integer(slots.count.value_or(1))));
  // No rank runs in a role that is named launcher.
  if (is_true(TRY(take_flag(spec, "runLauncherAsWorker"))) || roles.size() == 1) {
    roles[0].name.text = "first";
  }
  reading.pass_over(take(spec, "sshAuthMountPath"), "ranks are started without SSH");
  spec.erase("launcherCreationPolicy");
  drop_default(spec, "mpiImplementation", "OpenMPI");
  if (const Value make = take(spec, "mpiImplementation"); !is_empty(make)) {
    reading.warn(make, "Drover's start of ranks has been tried only with Open MPI");
  }
  return {};
}

Result<> read_job_of(Framework framework, Reading& reading, Value& document) {
  return read_training_spec(reading, TRY(take_spec(document)), framework);
}

}  // namespace

std::string_view roles_key_of(Framework framework) {
  return operator_of(framework).roles_key;
}

Result<> read_training_spec(Reading& reading, Value spec, Framework framework) {
  const Operator its = operator_of(framework);
  set_type(reading, spec, WorkloadType::training);
  put(reading.spec, "distributed",
      placed(is_given(value_at(spec, its.roles_key)) ? value_at(spec, its.roles_key) : spec,
             Value::map().add("framework", to_value(framework))));
  const std::string main_name = framework == Framework::mpi
                                    ? TRY(take_text(spec, "mainContainer")).text
                                    : std::string(its.container);
  std::vector<Value> entries = TRY(take_entries(spec, its));
  std::vector<Role> roles;
  Value restarts;
  for (Value& entry : entries) {
    const bool is_chief = framework == Framework::tensorflow && entry.key == "master";
    Role role{text_at(entry, is_chief ? "chief" : entry.key),
              TRY(take_number(entry, "replicas", 1, limits::nodes))};
    role.pod = TRY(read_pod(reading, TRY(take_map(entry, "template")),
                            {facts_of(reading, entries, entry.key, framework), main_name}));
    Value policy = TRY(take_choice(entry, "restartPolicy", "Always OnFailure Never ExitCode"));
    if (is_empty(policy)) policy = role.pod.restart_policy;
    if (!is_empty(policy) && policy.text != "Never") restarts = policy;
    reading.warn_of_rest(entry, "replicas restartPolicy");
    roles.push_back(std::move(role));
  }
  TRY(read_run_policy(reading, spec, restarts));
  if (framework == Framework::mpi) TRY(read_mpi_options(reading, spec, roles));
  const bool names_matter =
      framework == Framework::mpi ||
      (framework == Framework::tensorflow && (roles.size() > 1 || roles[0].name.text != "worker"));
  TRY(write_roles(reading, std::move(roles), names_matter));
  if (framework == Framework::pytorch) TRY(read_pytorch_options(reading, spec));
  drop_default(spec, "successPolicy", "AllWorkers");
  reading.warn_of_rest(spec, "runPolicy nprocPerNode elasticPolicy slotsPerWorker");
  return {};
}

Result<> read_pytorch_job(Reading& reading, Value& document) {
  return read_job_of(Framework::pytorch, reading, document);
}

Result<> read_tensorflow_job(Reading& reading, Value& document) {
  return read_job_of(Framework::tensorflow, reading, document);
}

Result<> read_mpi_job(Reading& reading, Value& document) {
  return read_job_of(Framework::mpi, reading, document);
}

Result<> read_xgboost_job(Reading& reading, Value& document) {
  return read_job_of(Framework::xgboost, reading, document);
}

Result<> read_jax_job(Reading& reading, Value& document) {
  return read_job_of(Framework::jax, reading, document);
}

}  // namespace drover::formats::manifest
