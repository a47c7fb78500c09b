#include <algorithm>

#include "base/text.h"
#include "formats/sbatch/begin_time.h"
#include "formats/sbatch/dependencies.h"
#include "formats/sbatch/values.h"
#include "model/host_list.h"
#include "slurm_commands/views/scontrol.h"

namespace drover::slurm_commands::scontrol_verbs {
namespace {

using client::Client;
namespace sbatch = formats::sbatch;

struct Setting {
  std::string key;
  std::string value;  ///< "TimeLimit+=5" gives "+5".
};

/// A merge patch of a workload's spec.
struct Edit {
  const WorkloadSpec& spec;
  Value patch = Value::map();

  /// What a job script's options say must follow, since its variables come from them.
  void set_option(std::string_view name, Value value) {
    if (spec.batch) patch.at("batch").set(name, std::move(value));
  }
};

Result<> set_time_limit(Edit& edit, const std::string& text) {
  const bool is_relative = (text.starts_with('+') || text.starts_with('-')) && text != "-1";
  const Result<Duration> given = sbatch::parse_time_limit(text.substr(is_relative ? 1 : 0));
  if (!given) return fail(ErrorCode::Invalid, "Invalid TimeLimit value", given.error().hint);
  Duration limit = *given;
  if (is_relative) {
    const std::optional<Duration> before = edit.spec.time_limit;
    limit = before.value_or(0s) + (text.starts_with('+') ? limit : -limit);
    if (!before || limit <= 0s) {
      return fail(ErrorCode::Invalid, "Invalid TimeLimit value",
                  before ? "that would leave it no time" : "it has no limit to change");
    }
  }
  edit.patch.set("timeLimit", limit == 0s ? Value() : to_value(limit));
  edit.set_option("timeLimitSeconds", limit == 0s ? Value() : Value::integer(limit / 1s));
  return {};
}

Result<> set_name(Edit& edit, const std::string& text) {
  edit.patch.set("name", Value::of(text));
  edit.set_option("jobName", Value::of(text));
  return {};
}

Result<> set_partition(Edit& edit, const std::string& text) {
  edit.patch.set("queue", Value::of(split(text, ',')[0]));
  edit.set_option("partition", Value::of(text));
  return {};
}

Result<> set_start_time(Edit& edit, const std::string& text) {
  const Result<TimePoint> time = sbatch::parse_begin_time(text, now());
  if (!time) return fail(ErrorCode::Invalid, "Invalid StartTime value", time.error().hint);
  edit.patch.set("begin", to_value(*time));
  return {};
}

Result<> set_comment(Edit& edit, const std::string& text) {
  edit.patch.at("labels").set("comment", text.empty() ? Value() : Value::of(text));
  return {};
}

Result<> set_dependency(Edit& edit, const std::string& text) {
  sbatch::Dependencies given;
  if (!text.empty() && text != "0") given = TRY(sbatch::parse_dependencies(text));
  edit.patch.set("dependsOn", to_value(given.workloads));
  edit.patch.set("dependsOnAny", Value::boolean(given.any));
  edit.patch.set("singleton", Value::boolean(given.singleton));
  if (!edit.spec.batch) return {};
  edit.patch.at("batch")
      .at("variables")
      .set("SLURM_JOB_DEPENDENCY", text.empty() ? Value() : Value::of(text));
  return {};
}

Result<> set_throttle(Edit& edit, const std::string& text) {
  const std::optional<std::int64_t> most = parse_integer(text);
  const bool has_runs = edit.spec.array || edit.spec.sweep;
  if (!has_runs || !(most >= 0)) {
    return fail(ErrorCode::Invalid, "Invalid ArrayTaskThrottle value",
                has_runs ? "give a number, or 0 for no limit" : "it is not an array");
  }
  if (edit.spec.sweep) {
    edit.patch.at("sweep").set("parallel", most == 0 ? Value() : to_value(most));
    return {};
  }
  const std::string all = edit.spec.array->text();
  edit.patch.set("array", Value::of(all.substr(0, all.find('%')) + (most == 0 ? "" : "%" + text)));
  return {};
}

Result<> set_requeue(Edit& edit, const std::string& text) {
  if ((text != "0" && text != "1") || !edit.spec.batch) {
    return fail(ErrorCode::Invalid, "Invalid Requeue value", "give 0 or 1, for a job script");
  }
  edit.set_option("requeue", Value::boolean(text == "1"));
  if (text == "0") edit.patch.set("preemptible", Value::boolean(false));
  return {};
}

Result<> set_memory(Edit& edit, const std::string& text) {
  const std::int64_t size = TRY(sbatch::parse_memory(text));
  edit.patch.at("resources").set("memory", size == 0 ? Value() : to_value(mebibytes(size)));
  edit.set_option("memoryPerNodeMiB", Value::integer(size));
  edit.set_option("memoryPerCpuMiB", Value());
  return {};
}

Result<> set_output(Edit& edit, const std::string& text) {
  edit.patch.at("streams").set("output", Value::of(text));
  return {};
}

Result<> set_errors(Edit& edit, const std::string& text) {
  edit.patch.at("streams").set("error", Value::of(text));
  return {};
}

/// What a change means for a job that has started.
enum class Running : std::uint8_t { takes_it, keeps_the_old, refuses };

struct JobKey {
  std::string_view name;
  std::size_t least_letters;
  Result<> (*apply)(Edit&, const std::string&);
  Running running;
};

constexpr JobKey job_keys[] = {
    {"TimeLimit", 5, set_time_limit, Running::keeps_the_old},
    {"JobName", 4, set_name, Running::takes_it},
    {"Name", 2, set_name, Running::takes_it},
    {"Partition", 2, set_partition, Running::refuses},
    {"StartTime", 3, set_start_time, Running::refuses},
    {"EligibleTime", 2, set_start_time, Running::refuses},
    {"Comment", 3, set_comment, Running::takes_it},
    {"Dependency", 1, set_dependency, Running::refuses},
    {"ArrayTaskThrottle", 10, set_throttle, Running::takes_it},
    {"Requeue", 4, set_requeue, Running::takes_it},
    {"MinMemoryNode", 10, set_memory, Running::refuses},
    {"StdOut", 6, set_output, Running::refuses},
    {"StdErr", 6, set_errors, Running::refuses},
};

const JobKey* job_key(const Setting& setting) {
  const auto* found = std::ranges::find_if(job_keys, [&](const JobKey& key) {
    return abbreviates(setting.key, key.name, key.least_letters);
  });
  return found == std::end(job_keys) ? nullptr : found;
}

int refuse_setting(const Setting& setting, std::string_view hint) {
  refuse(formatted("Update of this parameter is not supported: {}={}", setting.key, setting.value));
  refuse("Request aborted");
  messages.hint(hint);
  return 1;
}

Result<> update_job(Client& client, const std::vector<Job>& jobs, const std::string& reference,
                    const std::vector<Setting>& settings) {
  if (std::ranges::all_of(jobs, &Job::has_finished)) {
    return fail(ErrorCode::Conflict, "Job has already finished");
  }
  Edit edit{jobs[0].spec()};
  Words late;
  for (const Setting& setting : settings) {
    const JobKey& key = *job_key(setting);
    if (key.running == Running::refuses && std::ranges::none_of(jobs, &Job::is_pending)) {
      return fail(ErrorCode::Conflict, "Job is no longer pending execution");
    }
    if (key.running != Running::takes_it) late.emplace_back(key.name);
    TRY(key.apply(edit, setting.value));
  }
  const auto updated = client.update(reference, edit.patch);
  if (!updated && updated.error().field == "queue") {
    return fail(ErrorCode::Invalid, "Invalid partition name specified",
                formatted("{}; {}", updated.error().message, updated.error().hint));
  }
  if (!updated) return fail(updated.error());
  if (!late.empty() && std::ranges::any_of(jobs, &Job::is_running)) {
    messages.warning(formatted("what is running of job {} keeps its {} until its next attempt",
                               reference, join(late, " and ")));
  }
  return {};
}

int update_jobs(const std::string& ids, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    if (job_key(setting) != nullptr) continue;
    Words names;
    std::ranges::transform(job_keys, std::back_inserter(names),
                           [](const JobKey& key) { return std::string(key.name); });
    return refuse_setting(setting, "Drover can change " + join(names, ", "));
  }
  return change_jobs(
      {ids}, [&](Client& client, const std::vector<Job>& jobs, const std::string& reference) {
        return update_job(client, jobs, reference, settings);
      });
}

int update_nodes(const std::string& list, const std::vector<Setting>& settings) {
  const std::string_view hint = "Drover can set State=DRAIN with a Reason, and State=RESUME";
  std::optional<bool> drains;
  std::string reason;
  for (const Setting& setting : settings) {
    const auto is = [&](std::string_view state) {
      return abbreviates(setting.key, "State", 1) && abbreviates(setting.value, state, 3);
    };
    if (abbreviates(setting.key, "Reason", 1)) {
      reason = setting.value;
    } else if (is("drain") || is("resume") || is("undrain") || is("idle")) {
      drains = is("drain");
    } else {
      return refuse_setting(setting, hint);
    }
  }
  if (!drains) return refuse_setting(settings[0], hint);
  if (*drains && reason.empty()) {
    return refuse("You must specify a reason when DOWNING or DRAINING a node. Request denied");
  }
  Result<> outcome = [&]() -> Result<> {
    auto client = TRY(Client::connect());
    for (const std::string& node : TRY(expand_host_list(list))) {
      TRY(*drains ? client.drain(node, {reason}) : client.undrain(node));
    }
    return {};
  }();
  if (outcome) return 0;
  if (outcome.error().code == ErrorCode::NotFound) {
    outcome = fail(ErrorCode::Invalid, "Invalid node name specified", outcome.error().hint);
  }
  messages.failure("slurm_update error: ", outcome.error());
  return 1;
}

}  // namespace

int update(const Words& words) {
  std::vector<Setting> settings;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::size_t equals = word->find('=');
    Setting& setting = settings.emplace_back(Setting{word->substr(0, equals)});
    if (equals != std::string::npos) {
      setting.value = word->substr(equals + 1);
    } else if (word == words.begin() && words.size() > 1) {
      setting.value = *++word;  // As in `update job 12 ...`.
    } else {
      refuse("Invalid input: " + *word);
      return refuse("Request aborted");
    }
    if (setting.key.ends_with('+') || setting.key.ends_with('-')) {
      setting.value.insert(0, 1, setting.key.back());
      setting.key.pop_back();
    }
  }
  for (const auto& [entity, change] :
       {std::pair{"JobId", &update_jobs}, {"NodeName", &update_nodes}}) {
    const auto named = std::ranges::find_if(
        settings, [&](const Setting& setting) { return abbreviates(setting.key, entity, 3); });
    if (named == settings.end()) continue;
    const std::string name = named->value;
    settings.erase(named);
    return settings.empty() ? refuse("No changes specified") : change(name, settings);
  }
  refuse("No valid entity in update command");
  messages.hint("give JobId= or NodeName=; queues are set in the server's configuration");
  return 1;
}

}  // namespace drover::slurm_commands::scontrol_verbs
