#include "formats/sbatch/dependencies.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats::sbatch {
namespace {

struct Condition {
  std::string_view name;
  Outcome outcome;
};
constexpr Condition conditions[] = {{"after", Outcome::start},
                                    {"afterok", Outcome::success},
                                    {"afternotok", Outcome::failure},
                                    {"afterany", Outcome::any},
                                    {"aftercorr", Outcome::corresponding},
                                    {"afterburstbuffer", Outcome::any}};

bool is_number(std::string_view text) {
  return parse_integer(text) >= 0;
}

/// Adds "41", "41_3", "41_*" or "41+10".
bool add_job(std::string_view job, Outcome outcome, Dependencies& dependencies) {
  Dependency dependency{.outcome = outcome};
  if (const auto plus = job.find('+'); plus != std::string_view::npos) {
    const auto minutes = parse_integer(job.substr(plus + 1));
    if (minutes < 0 || minutes > longest_duration / 1min) return false;
    job = job.substr(0, plus);
    if (outcome != Outcome::start) {
      dependencies.has_idle_delay = true;
    } else if (*minutes > 0) {
      dependency.delay = *minutes * 1min;
    }
  }
  if (job.ends_with("_*")) job.remove_suffix(2);
  const auto parts = split(job, '_');
  if (parts.size() > 2 || !std::ranges::all_of(parts, is_number)) return false;
  dependency.workload = job;
  dependencies.workloads.push_back(std::move(dependency));
  return true;
}

bool add_condition(std::string_view text, Dependencies& dependencies) {
  if (text == "singleton") return dependencies.singleton = true;
  const auto parts = split(text, ':');
  if (parts.size() == 1) return add_job(text, Outcome::any, dependencies);
  const auto* condition = std::ranges::find(conditions, parts[0], &Condition::name);
  if (condition == std::end(conditions)) return false;
  return std::all_of(parts.begin() + 1, parts.end(), [&](std::string_view job) {
    return add_job(job, condition->outcome, dependencies);
  });
}

}  // namespace

Result<Dependencies> parse_dependencies(std::string_view text) {
  Dependencies dependencies;
  if (text.empty() || text == "0") return dependencies;
  const std::string list = to_lower(text);
  dependencies.any = list.find('?') != std::string::npos;
  if (dependencies.any && list.find(',') != std::string::npos) {
    return fail(ErrorCode::Invalid, quote(text) + " has both , and ?",
                "join the conditions with , to wait for all, or with ? to wait for any one");
  }
  for (const std::string_view condition : split(list, dependencies.any ? '?' : ',')) {
    if (add_condition(condition, dependencies)) continue;
    return fail(ErrorCode::Invalid, quote(text) + " is not a dependency",
                "write it as afterok:41, afterany:41:42, afternotok:41, after:41 or singleton");
  }
  return dependencies;
}

}  // namespace drover::formats::sbatch
