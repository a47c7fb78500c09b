#include "formats/sbatch/dependencies.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats::sbatch {
namespace {

struct Condition {
  std::string_view name;
  Outcome outcome;
};
constexpr Condition conditions[] = {
    {"after", Outcome::start},        {"afterok", Outcome::success},
    {"afternotok", Outcome::failure}, {"afterany", Outcome::any},
    {"aftercorr", Outcome::success},  {"afterburstbuffer", Outcome::any}};

void approximate(Dependencies& dependencies, std::string_view how) {
  if (std::ranges::count(dependencies.approximations, how) == 0) {
    dependencies.approximations.emplace_back(how);
  }
}

bool is_number(std::string_view text) {
  return parse_integer(text) >= 0;
}

/// Adds "41", "41_3", "41_*" or "41+10".
bool add_job(std::string_view job, Outcome outcome, Dependencies& dependencies) {
  if (const auto plus = job.find('+'); plus != std::string_view::npos) {
    if (!is_number(job.substr(plus + 1))) return false;
    job = job.substr(0, plus);
    approximate(dependencies, "the delay after + is not kept");
  }
  const auto parts = split(job, '_');
  if (parts.size() > 2 || !is_number(parts[0])) return false;
  if (parts.size() == 2 && parts[1] != "*") {
    if (!is_number(parts[1])) return false;
    approximate(dependencies, "the job waits for the whole array, not for one of its runs");
  }
  dependencies.workloads.push_back({std::string(parts[0]), outcome});
  return true;
}

bool add_condition(std::string_view text, Dependencies& dependencies) {
  if (text == "singleton") return dependencies.singleton = true;
  const auto parts = split(text, ':');
  if (parts.size() == 1) return add_job(text, Outcome::any, dependencies);
  const auto* condition = std::ranges::find(conditions, parts[0], &Condition::name);
  if (condition == std::end(conditions)) return false;
  if (condition->name == "aftercorr") {
    approximate(dependencies, "with aftercorr, every run waits for the whole other array");
  }
  return std::all_of(parts.begin() + 1, parts.end(), [&](std::string_view job) {
    return add_job(job, condition->outcome, dependencies);
  });
}

}  // namespace

Result<Dependencies> parse_dependencies(std::string_view text) {
  Dependencies dependencies;
  if (text.empty() || text == "0") return dependencies;
  std::string list = to_lower(text);
  if (list.find('?') != std::string::npos) {
    std::ranges::replace(list, '?', ',');
    approximate(dependencies, "with ?, the job waits for all of the conditions, not for any one");
  }
  for (const std::string_view condition : split(list, ',')) {
    if (add_condition(condition, dependencies)) continue;
    return fail(ErrorCode::Invalid, quote(text) + " is not a dependency",
                "write it as afterok:41, afterany:41:42, afternotok:41, after:41 or singleton");
  }
  return dependencies;
}

}  // namespace drover::formats::sbatch
