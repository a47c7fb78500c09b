#include "model/slurm_options.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace drover {
namespace {

constexpr std::size_t most_words = 2000;

constexpr std::pair<std::string_view, SizeKind> sizes[] = {
    {"nodes ntasks ntasks-per-node ntasks-per-gpu cpus-per-task cpus-per-gpu mincpus overcommit "
     "tres-per-task",
     SizeKind::tasks},
    {"gres gpus gpus-per-node gpus-per-socket gpus-per-task", SizeKind::gpus},
    {"mem mem-per-cpu mem-per-gpu", SizeKind::memory},
    {"exclusive", SizeKind::exclusive},
};

/// Options that would get in the engine's way or round a quota, and what to do instead.
struct Withheld {
  std::string_view names;
  std::string_view hint;
};

constexpr Withheld withheld[] = {
    {"account", "use the field project"},
    {"array", "use the field array"},
    {"begin", "use the field begin"},
    {"chdir workdir", "use the field workDir"},
    {"clusters cluster-constraint", "use the field pools; a server has one cluster"},
    {"cpus-per-task cpus-per-gpu mincpus overcommit tres-per-task", "use the field resources.cpus"},
    {"dependency kill-on-invalid-dep", "use the field dependsOn"},
    {"exclusive", "use the field resources.exclusive"},
    {"export export-file", "use the field env"},
    {"gres gpus gpus-per-node gpus-per-socket gpus-per-task", "use the field resources.gpus"},
    {"hold", "use the field hold"},
    {"job-name", "use the field name"},
    {"mem mem-per-cpu mem-per-gpu", "use the field resources.memory"},
    {"nodes", "use the field distributed.nodes"},
    {"ntasks ntasks-per-node tasks-per-node ntasks-per-gpu ntasks-per-tres",
     "use the fields resources.cpus and distributed.processesPerNode, or a job script"},
    {"output error input open-mode", "use the field streams"},
    {"partition", "use the field queue"},
    {"requeue no-requeue", "use the field preemptible"},
    {"signal", "use the field timeLimitSignal"},
    {"time", "use the field timeLimit"},
    {"uid gid", "leave it out; a workload runs as its submitter"},
    {"wrap", "use the field command"},
    {"test-only", "use drover submit --dry-run"},
    {"wait", "use drover run or drover wait"},
    {"parsable quiet verbose help usage version autocomplete external ignore-pbs", "leave it out"},
};

/// getopt_long takes any start of a name for the whole.
const Withheld* find_withheld(std::string_view name) {
  const Withheld* begun = nullptr;
  for (const Withheld& entry : withheld) {
    for (const std::string_view whole : split(entry.names, ' ')) {
      if (whole == name) return &entry;
      if (begun == nullptr && whole.starts_with(name)) begun = &entry;
    }
  }
  return begun;
}

bool is_long_option(std::string_view word) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  const std::string_view name = option_name(word);
  return word.starts_with("--") && !name.empty() && name[0] != '-' &&
         std::ranges::all_of(name, is_allowed);
}

Result<> check_forms(std::string_view field, const std::vector<std::string>& words) {
  if (words.size() > most_words) {
    return fail_field(field,
                      formatted("{} entries are over the limit of {}", words.size(), most_words),
                      "give fewer", ErrorCode::TooLarge);
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_long_option(words[i])) continue;
    return fail_field(formatted("{}[{}]", field, i), quote(words[i]) + " is not a long option",
                      "write each as one word, such as --qos=long or --contiguous");
  }
  return {};
}

}  // namespace

std::string_view option_name(std::string_view word) {
  if (word.starts_with("--")) word.remove_prefix(2);
  return word.substr(0, word.find('='));
}

std::string_view option_value(std::string_view word) {
  const auto equals = word.find('=');
  return equals == std::string_view::npos ? "" : word.substr(equals + 1);
}

std::optional<SizeKind> size_kind_of(std::string_view name) {
  for (const auto& [names, kind] : sizes) {
    if (std::ranges::count(split(names, ' '), name) > 0) return kind;
  }
  return std::nullopt;
}

bool may_pass_to_slurm(std::string_view name) {
  return find_withheld(name) == nullptr;
}

Result<> check_slurm_options(const WorkloadSpec& spec) {
  TRY(check_forms("slurmOptions", spec.slurm_options));
  for (std::size_t i = 0; i < spec.slurm_options.size(); ++i) {
    const std::string_view name = option_name(spec.slurm_options[i]);
    if (const Withheld* entry = find_withheld(name)) {
      return fail_field(formatted("slurmOptions[{}]", i),
                        formatted("--{} is for Drover to settle, and is not passed to Slurm", name),
                        std::string(entry->hint));
    }
  }
  if (!spec.batch || !spec.batch->request) return {};
  const std::vector<std::string>& words = spec.batch->request->options;
  TRY(check_forms("batch.request.options", words));
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (size_kind_of(option_name(words[i]))) continue;
    return fail_field(formatted("batch.request.options[{}]", i),
                      quote(words[i]) + " is not an option of a job's size",
                      "move it to slurmOptions");
  }
  return {};
}

}  // namespace drover
