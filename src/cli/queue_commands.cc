#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

template <class T>
std::string text_of(const std::optional<T>& value) {
  return to_value(value).text;
}

/// "4", or "4 (default 2)".
template <class T>
std::string ratio_text(const std::optional<T>& most, const std::optional<T>& usual) {
  if (!usual || usual == most) return text_of(most);
  return formatted("{} (default {})", most ? text_of(most) : "any", text_of(usual));
}

std::string state_text(const QueueReport& queue) {
  const auto change = queue.is_open ? queue.closes_at : queue.opens_at;
  return formatted("{}{}{}", queue.is_open ? "open" : "closed", change ? " until " : "",
                   local_time(change));
}

/// What few queues have, and so has no column.
std::vector<std::string> notes_on(const QueueReport& queue) {
  std::vector<std::string> notes;
  if (queue.opens_at) {
    notes.push_back(formatted(
        "opens {}{}{}; at closing it {}", queue.window.value_or("all day"),
        queue.days.empty() ? "" : " on " + join(queue.days, ", "),
        formatted(" ({})", queue.time_zone.value_or("the server's time")),
        queue.at_window_end == WindowEnd::requeue ? "requeues its work" : "lets its work finish"));
  }
  if (queue.price_factor != Factor{million}) {
    notes.push_back(
        formatted("costs {} times the pool's price", to_value(queue.price_factor).text));
  }
  if (queue.min_gpus) notes.push_back("needs at least " + amount_of(*queue.min_gpus, "GPU"));
  if (!queue.pools.empty()) notes.push_back("runs in pools " + join(queue.pools, ", "));
  if (!queue.partition.empty()) {
    notes.push_back(formatted("{} Slurm's partition {}",
                              queue.discovered ? "was discovered as" : "uses", queue.partition));
  }
  std::vector<std::string> admitted;
  if (!queue.users.empty()) admitted.push_back("users " + join(queue.users, ", "));
  if (!queue.projects.empty()) admitted.push_back("projects " + join(queue.projects, ", "));
  if (!admitted.empty()) notes.push_back("is only for " + join(admitted, " and "));
  return notes;
}

Result<> print_queues(const std::vector<QueueReport>& queues) {
  Table limits({"QUEUE", "DEFAULT", "STATE", "PRIORITY", "MAX_TIME", "JOBS/USER", "GPUS/USER",
                "CPUS/GPU", "MEMORY/GPU"});
  Table notes({"QUEUE", "RULES"});
  notes.wrap_last_column();
  for (const QueueReport& queue : queues) {
    limits.add({queue.name, queue.is_default ? "yes" : "no", state_text(queue),
                text_of(queue.priority), text_of(queue.max_time), text_of(queue.max_jobs_per_user),
                text_of(queue.max_gpus_per_user),
                ratio_text(queue.max_cpus_per_gpu, queue.default_cpus_per_gpu),
                ratio_text(queue.max_memory_per_gpu, queue.default_memory_per_gpu)});
    if (const auto all = notes_on(queue); !all.empty()) notes.add({queue.name, join(all, "; ")});
  }
  TRY(limits.print());
  if (notes.empty()) return {};
  TRY(print("\n"));
  return notes.print();
}

Result<int> list_queues(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.queues());
  return done(invocation.json() ? print_line(reply.json) : print_queues(reply->queues));
}

}  // namespace

std::vector<Command> queue_commands() {
  return {
      {.name = "queue list",
       .summary = "Show the queues, with their limits and opening hours",
       .details = "Times under STATE are in your own time zone.",
       .examples = {"drover queue list"},
       .run = list_queues},
  };
}

}  // namespace drover::cli
