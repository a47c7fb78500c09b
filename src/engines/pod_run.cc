#include "engines/pod_run.h"

#include <algorithm>
#include <set>

#include "base/base64.h"
#include "base/text.h"

namespace drover::engines {
namespace {

constexpr std::size_t most_written = 100;
constexpr std::size_t longest_path = 255;

/// The word that `code` begins with, without its quotes; empty if it is not a plain relative path.
std::string path_at(std::string_view code) {
  code.remove_prefix(std::min(code.find_first_not_of(" \t"), code.size()));
  code = code.substr(0, longest_path);
  const bool is_quoted = code.starts_with('"') || code.starts_with('\'');
  const std::string_view word = is_quoted ? code.substr(1, code.find(code[0], 1) - 1)
                                          : code.substr(0, code.find_first_of(" \t\r\n;|&<>()\"'"));
  const bool is_plain = !word.starts_with('/') && word.find_first_of("$`~*?[") == word.npos;
  return is_plain && printable(word) == word ? std::string(word) : "";
}

std::vector<std::string> written_paths(const AttemptView& attempt, const protocol::Launch& launch) {
  const WorkloadSpec& spec = *attempt.request.spec;
  std::set<std::string> paths;
  const auto add = [&](std::string_view code) {
    for (std::string& path : paths_written_by(code)) {
      if (paths.size() < most_written) paths.insert(std::move(path));
    }
  };
  for (const std::string& path : {launch.redirections.output, launch.redirections.error}) {
    if (!path.empty() && !path.starts_with('/')) paths.insert(path);
  }
  for (const Member& member : attempt.members) {
    add(member.command.text);
    std::ranges::for_each(member.command.arguments, add);
  }
  add(spec.script);
  if (spec.sweep) add(spec.sweep->post_process);
  for (const SweepRun::File& file : attempt.request.sweep->files) {
    if (file.content.starts_with("#!")) add(file.content);
  }
  return {paths.begin(), paths.end()};
}

}  // namespace

std::vector<std::string> paths_written_by(std::string_view code) {
  std::vector<std::string> paths;
  for (const std::string_view lead : {">", ">|", "tee ", "tee -a "}) {
    for (auto at = code.find(lead); at != code.npos; at = code.find(lead, at + 1)) {
      std::string path = path_at(code.substr(at + lead.size()));
      if (!path.empty() && !path.starts_with('-')) paths.push_back(std::move(path));
    }
  }
  return paths;
}

void add_run(const AttemptView& attempt, std::size_t rank, const RunPlace& place,
             protocol::Launch& launch) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  // A directory of the user's is never pruned, whatever admission has let through.
  if (!request.sweep && (spec.outputs.empty() || !spec.work_dir.empty())) return;
  const auto workers = std::ranges::count(attempt.members, Duty::works, &Member::duty);
  protocol::RunPlan& plan = launch.run.emplace(
      protocol::RunPlan{.own_dir = place.own_dir,
                        .runner_makes_own_dir = place.runner_makes_own_dir,
                        .checkpoint_file = attempt.checkpoint_file,
                        .outputs = spec.outputs,
                        .meeting = attempt.members.size() > 1 ? place.meeting : "",
                        .rank = static_cast<int>(rank),
                        .workers = static_cast<int>(workers),
                        .works = attempt.members[rank].duty == Duty::works});
  if (!request.sweep) return;

  launch.make_work_dir = false;
  plan.shared_dir = spec.work_dir.empty() ? place.own_dir : spec.work_dir;
  while (plan.shared_dir.size() > 1 && plan.shared_dir.ends_with('/')) plan.shared_dir.pop_back();
  plan.written = written_paths(attempt, launch);
  // A pod that only serves the others never ends by itself.
  const auto first_worker = std::ranges::find(attempt.members, Duty::works, &Member::duty);
  plan.reads_results = first_worker - attempt.members.begin() == plan.rank;
  if (plan.reads_results && spec.sweep) plan.post_process = spec.sweep->post_process;
  if (rank > 0 && !plan.meeting.empty()) return;
  plan.files.reserve(request.sweep->files.size());
  for (const SweepRun::File& file : request.sweep->files) {
    plan.files.push_back({file.path, to_base64(file.content), file.executable});
  }
}

}  // namespace drover::engines
