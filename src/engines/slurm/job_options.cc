#include "engines/slurm/job_options.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "engines/slurm/job_size.h"
#include "model/home.h"
#include "model/signal_names.h"
#include "model/slurm_options.h"

namespace drover::engines::slurm {
namespace {

using Words = std::vector<std::string>;

constexpr Duration longest_warning = 65535s;

constexpr std::string_view narrowing_options =
    "batch constraint contiguous cores-per-socket exclude extra-node-info mcs-label network "
    "nodefile nodelist prefer reservation segment sockets-per-node switches threads-per-core tmp";

/// A word may give just the start of a name. `least` tells it from options that begin alike.
bool is_option(const std::string& word, std::string_view name, std::string_view least = "") {
  const std::string_view given = option_name(word);
  return name.starts_with(given) && given.starts_with(least);
}

std::string without_patterns(std::string_view path) {
  std::string text;
  for (const char c : path) text.append(c == '%' ? 2 : 1, c);
  return text;
}

/// Slurm need not know the licences that Drover counts itself.
void drop_counted_licenses(const Licenses& counted, Words& words) {
  for (std::string& word : words) {
    if (!is_option(word, "licenses")) continue;
    Words others;
    for (const std::string_view entry : split(option_value(word), ',')) {
      const std::string name(entry.substr(0, entry.find_first_of(":=*")));
      if (!entry.empty() && !counted.contains(name)) others.emplace_back(entry);
    }
    word = others.empty() ? "" : "--licenses=" + join(others, ",");
  }
  std::erase(words, "");
}

/// Pyxis runs the batch step in the container, and so the runner, which needs its files there.
void mount_in_container(const Words& directories, Words& words) {
  const auto starts_container = [](const std::string& word) {
    return is_option(word, "container-image", "container-im") ||
           is_option(word, "container-name", "container-n");
  };
  if (std::ranges::none_of(words, starts_container)) return;
  const auto lists_mounts = [](const std::string& word) {
    return option_name(word) == "container-mounts";
  };
  Words mounts;
  std::set<std::string> targets{"/"};
  for (const std::string& word : words) {
    if (!lists_mounts(word)) continue;
    for (const std::string_view mount : split(option_value(word), ',')) {
      const auto parts = split(mount, ':');
      targets.emplace(parts[parts.size() > 1 ? 1 : 0]);
      mounts.emplace_back(mount);
    }
  }
  for (const std::string& path : directories) {
    if (targets.insert(path).second) mounts.push_back(formatted("{0}:{0}", path));
  }
  std::erase_if(words, lists_mounts);
  words.push_back("--container-mounts=" + join(mounts, ","));
}

void add_times(const WorkloadSpec& spec, Words& words) {
  if (spec.time_limit) {
    const auto minutes = std::chrono::ceil<std::chrono::minutes>(*spec.time_limit);
    words.push_back(formatted("--time={}", minutes.count()));
  }
  if (!spec.time_limit_signal || !is_timed_by_slurm(spec)) return;
  const TimeLimitSignal& warning = *spec.time_limit_signal;
  // By number, since Slurm knows only some of the names.
  words.push_back(formatted("--signal={}{}@{}", warning.to == SignalTarget::command ? "B:" : "",
                            parse_signal(warning.signal).value_or(0), warning.before / 1s));
}

void add_requeue(const PodRequest& request, Words& words) {
  const std::optional<BatchOptions>& batch = request.spec->batch;
  const std::optional<bool> own = batch ? batch->requeue : std::nullopt;
  if (batch && !own && !request.preemptible) return;
  words.emplace_back(own.value_or(request.preemptible) ? "--requeue" : "--no-requeue");
}

void add_nodes(const PodRequest& request, Words& words) {
  std::set<std::string> names;
  for (const Placement& pod : request.pods) names.insert(pod.node);
  if (names.contains("") || std::ssize(names) != request.spec->pod_count() ||
      leaves_nodes_to_slurm(*request.spec)) {
    return;
  }
  std::erase_if(words, [](const std::string& word) { return option_name(word) == "nodes"; });
  words.push_back(formatted("--nodes={}", names.size()));
  words.push_back("--nodelist=" + join(Words(names.begin(), names.end()), ","));
}

}  // namespace

Application application_for(const PodRequest& request, const PoolConfig& pool,
                            const JobPlace& place) {
  const WorkloadSpec& spec = *request.spec;
  const Handover& handover = request.handover;
  const bool is_trial = request.key.empty();
  const Home own = Home::in_shared(
      handover.shared_dir.empty() ? pool.work_dir : handover.shared_dir, request.uid);
  const std::string work_dir = spec.work_dir.empty() ? own.work_of(request.uuid) : spec.work_dir;

  // The owner's come first, since the last use of an option wins.
  Words words = spec.slurm_options;
  drop_counted_licenses(spec.resources.licenses, words);
  mount_in_container({own.root(), work_dir}, words);
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) words.push_back(formatted("--{}={}", name, value));
  };
  add("job-name", spec.name);
  const bool keeps_partition = handover.partition.empty() || pool.mode == PoolMode::dedicated;
  add("partition", keeps_partition ? pool.partition : handover.partition);
  add("account", handover.account);
  add("chdir", is_trial ? spec.work_dir : work_dir);
  if (!is_trial) {
    add("output", without_patterns(place.slurm_output()));
    add("open-mode", "append");
  }
  add_times(spec, words);
  add_requeue(request, words);
  std::ranges::move(size_options(spec), std::back_inserter(words));
  add_nodes(request, words);
  // It becomes SLURM_SUBMIT_DIR, which scripts change to. A trial's own directory is not made yet.
  const std::string& otherwise = is_trial ? spec.work_dir : work_dir;
  return {.options = std::move(words),
          .script = is_trial ? "" : place.script(),
          .directory = spec.origin.directory.empty() ? otherwise : spec.origin.directory};
}

bool leaves_nodes_to_slurm(const WorkloadSpec& spec) {
  for (const std::string& word : spec.slurm_options) {
    for (const std::string_view name : split(narrowing_options, ' ')) {
      if (is_option(word, name)) return true;
    }
  }
  return asks_for_particular_gres(spec);
}

bool is_timed_by_slurm(const WorkloadSpec& spec) {
  const std::optional<TimeLimitSignal>& warning = spec.time_limit_signal;
  const bool can_warn =
      !warning || (warning->to != SignalTarget::all && warning->before % 1s == 0s &&
                   warning->before <= longest_warning);
  return spec.batch && spec.time_limit.value_or(0s) % 1min == 0s && can_warn;
}

}  // namespace drover::engines::slurm
