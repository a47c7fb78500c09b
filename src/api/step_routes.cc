// The steps of a job, from a file that its owner can write.

#include <fcntl.h>

#include <algorithm>

#include "api/pods.h"
#include "api/route.h"
#include "api/steps.h"
#include "base/text.h"
#include "model/step.h"
#include "os/byte_locks.h"
#include "os/file.h"

namespace drover::api {
namespace {

/// Of a longer file, only this much of its end is read.
constexpr std::int64_t most_bytes = 32LL << 20;
constexpr std::size_t shortest_line = 64;
constexpr std::size_t longest_name = 255;
constexpr std::int64_t largest_count = 1LL << 31;

bool is_plausible(const StepReport& step) {
  const auto is_count = [](std::int64_t number) { return number >= 0 && number < largest_count; };
  const auto is_name = [](const std::string& name) { return name.size() <= longest_name; };
  return is_count(step.id) && is_count(step.tasks) && is_count(step.cpus) && is_count(step.gpus) &&
         is_name(step.name) && std::ranges::all_of(step.hosts, is_name) && step.started_at &&
         (step.phase == Phase::Running || has_ended(step.phase));
}

Result<std::vector<StepReport>> read_steps(int file, int attempt) {
  // Before the lines are read: a step writes its last line, and then lets go of its lock.
  const std::int64_t size = TRY(os::size_of(file));
  std::vector<std::int64_t> locks = os::locked_bytes(file, step_lock_for(0));
  std::ranges::sort(locks);
  std::int64_t offset = std::max<std::int64_t>(0, size - most_bytes);
  const std::int64_t grown =
      std::clamp<std::int64_t>(TRY(os::size_of(file)) - offset, 0, most_bytes);
  const std::string text = TRY(os::read_at(file, offset, static_cast<std::size_t>(grown)));

  std::map<std::int64_t, StepReport> by_id;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const std::int64_t start = std::exchange(offset, offset + std::ssize(line) + 1);
    if (line.size() < shortest_line || line.size() > longest_step_line) continue;
    auto step = parse_json(line).and_then(
        [](const Value& value) { return from_value<StepReport>(value, UnknownKeys::ignore); });
    if (!step || !is_plausible(*step)) continue;
    step->attempt = attempt;
    step->message.clear();
    if (step->phase == Phase::Running && start < size &&
        !std::ranges::binary_search(locks, step_lock_for(start))) {
      step->phase = Phase::Stopped;
      step->reason = Reason::Cancelled;
      step->message = "It was killed together with its srun or its job";
    }
    by_id[step->id] = std::move(*step);
  }
  std::vector<StepReport> all;
  all.reserve(by_id.size());
  for (auto& [id, step] : by_id) all.push_back(std::move(step));
  return all;
}

Result<> steps(Call& call) {
  const store::Window window = TRY(call.window());
  const Workload& workload = call.subject.workload;
  const std::int64_t position = TRY(call.subject.single_position("steps"));
  Run run = TRY(call.services.store.read(
      [&](store::Database& database) { return store::current_run(database, workload, position); }));
  const auto attempt = TRY(call.count("attempt"));
  if (attempt && (*attempt < 1 || *attempt > run.attempt)) {
    return fail(ErrorCode::NotFound,
                formatted("workload {} has no attempt {}", call.subject.reference(), *attempt),
                formatted("its latest is {}", run.attempt));
  }
  run.attempt = static_cast<int>(attempt.value_or(latest_attempt(run)));

  std::vector<StepReport> all = TRY(steps_of(call.services.home, workload, run));
  auto page = page_of(std::move(all), window);
  return call.reply_json(to_value(StepList{std::move(page.items), page.total}));
}

}  // namespace

Result<std::vector<StepReport>> steps_of(const Home& home, const Workload& workload,
                                         const Run& run) {
  auto file = os::open_file(home.live_steps_of(pod_key(workload, run)), O_RDONLY);
  if (!file)
    file = os::open_file(home.steps_of(workload.uuid, run.position, run.attempt), O_RDONLY);
  if (!file && file.error().code != ErrorCode::NotFound) return fail(file.error());
  std::vector<StepReport> all;
  if (file) all = TRY(read_steps(file->get(), run.attempt));
  return all;
}

std::vector<Route> step_routes() {
  return {
      Route("GET", "/api/v1/workloads/{id}/steps", Permission::owner, steps, "listSteps",
            "List the steps that srun has started in it")
          .takes({{"attempt", "integer", "Which attempt's steps; by default the latest"}})
          .paged()
          .gives(json_of<StepList>),
  };
}

}  // namespace drover::api
