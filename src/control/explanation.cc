#include "control/explanation.h"

#include "base/text.h"

namespace drover::control {
namespace {

using scheduler::CapName;
using scheduler::Job;

std::string held_outside(const std::string& amount) {
  return formatted(", {} in use outside Drover", amount);
}

std::string gpus_lacking(const GpuSlice& asked, const scheduler::NotFree& shortage) {
  const std::string foreign =
      shortage.foreign_gpus == 0 ? "" : held_outside(std::to_string(shortage.foreign_gpus));
  if (asked.is_whole()) {
    if (asked.cards <= shortage.whole_gpus_free) return "";
    const bool has_parts = shortage.free.gpus > whole(shortage.whole_gpus_free);
    return formatted("{} ({} {}free{})", count_of(asked.cards, "GPU"), shortage.whole_gpus_free,
                     has_parts ? "wholly " : "", foreign);
  }
  if (asked.cards <= shortage.cards_with_room) return "";
  const bool is_by_memory = asked.memory > Bytes{};
  const std::string part = is_by_memory ? format_bytes(asked.memory) : format_milli(asked.share);
  if (asked.cards > 1) {
    return formatted("{} of each of {} GPUs ({} with that much free{})", part, asked.cards,
                     shortage.cards_with_room, foreign);
  }
  return formatted("{} of a GPU (at most {} of any is free{})", part,
                   is_by_memory ? format_bytes_roughly(shortage.most_gpu_memory_free)
                                : format_milli(shortage.largest_share_free),
                   foreign);
}

std::string describe_shortage(const scheduler::Request& asked, const scheduler::NotFree& shortage) {
  if (shortage.has_most_pods) {
    return shortage.is_of_cluster ? "The node runs as many pods as its cluster allows"
                                  : "The node runs as many pods as the server has open files for";
  }
  if (shortage.pods_fitting == asked.pods) return "It is about to start";
  if (asked.pods > 1 && shortage.takes_one_pod) {
    return formatted(
        "Its {} pods start together, each on a node of its own, and there is room on {}",
        asked.pods, count_of(shortage.pods_fitting, "node"));
  }
  if (asked.pods > 1) {
    return formatted("Its {} pods start together, and there is room for {}", asked.pods,
                     shortage.pods_fitting);
  }
  if (asked.exclusive) return "It needs a whole node, and others are running there";
  const Resources& free = shortage.free;
  std::vector<std::string> needs{gpus_lacking(asked.gpus, shortage)};
  if (needs[0].empty()) needs.clear();
  if (asked.cpus > free.cpus) {
    const Milli foreign = shortage.foreign.cpus;
    needs.push_back(formatted("{} ({} free{})", amount_of(asked.cpus, "CPU"),
                              format_milli(free.cpus),
                              foreign > Milli{} ? held_outside(format_milli(foreign)) : ""));
  }
  if (asked.memory > free.memory) {
    const Bytes foreign = shortage.foreign.memory;
    needs.push_back(formatted(
        "{} of memory ({} free{})", format_bytes(asked.memory), format_bytes_roughly(free.memory),
        foreign > Bytes{} ? held_outside(format_bytes_roughly(foreign)) : ""));
  }
  return "It needs " + join(needs, " and ");
}

Explanation explain(const Job& job, const scheduler::NotFree& shortage) {
  std::string message = describe_shortage(job.request, shortage);
  if (shortage.protected_until) {
    message += formatted(". Work that it could preempt has a minimum run time, until {}",
                         format_time(*shortage.protected_until));
  }
  return {Reason::Resources, message};
}

std::string describe_amount(const CapName& cap, std::int64_t amount) {
  if (cap.kind == CapName::Kind::license) return count_of(amount, cap.owner + " licence");
  if (cap.kind == CapName::Kind::user_runs) return count_of(amount, "run");
  if (cap.resource == scheduler::of_memory) return format_bytes_roughly({amount}) + " of memory";
  return amount_of({amount}, cap.resource == scheduler::of_gpus ? "GPU" : "CPU");
}

Explanation explain(const Job& /*job*/, const scheduler::Capped& capped) {
  const CapName& cap = capped.name;
  const std::string all = describe_amount(cap, capped.capacity);
  const std::string unit =
      formatted("{} {}", cap.of_department ? "department" : "project", cap.owner);
  Explanation explanation{.is_hopeless = capped.asked > capped.capacity};
  std::string rule;
  std::string holder;
  switch (cap.kind) {
    case CapName::Kind::quota:
      explanation.reason = Reason::NonPreemptibleOverQuota;
      rule = formatted("as it is not preemptible it must fit the quota of {}: {} in pool {}", unit,
                       all, cap.scope);
      holder = "such work holds";
      break;
    case CapName::Kind::limit:
      explanation.reason = Reason::OverLimit;
      rule = formatted("{} has a limit of {} in pool {}", unit, all, cap.scope);
      holder = "it holds";
      break;
    case CapName::Kind::license:
      explanation.reason = Reason::Licenses;
      rule = formatted("the site has {}", capped.capacity);
      holder = "others hold";
      break;
    case CapName::Kind::user_runs:
    case CapName::Kind::user_gpus:
      explanation.reason = Reason::UserLimit;
      rule = formatted("queue {} allows a user {} at once", cap.scope, all);
      holder = cap.owner + " has";
      break;
  }
  explanation.message =
      formatted("It needs {}, and {}", describe_amount(cap, capped.asked), rule) +
      (explanation.is_hopeless ? ". It waits until one or the other is changed"
                               : formatted("; {} {}", holder, describe_amount(cap, capped.used)));
  return explanation;
}

std::string name_ahead(std::int64_t id) {
  return formatted("Workload {} is ahead", id);
}

Explanation explain(const Job& /*job*/, const scheduler::Behind& behind) {
  std::string message = name_ahead(behind.job) + " of it, and what is free is kept for that";
  if (behind.kept_from) {
    message += formatted(". Only work whose time limit ends by {} may go first",
                         format_time(*behind.kept_from));
  }
  return {.reason = Reason::Priority, .message = message, .ahead = behind.job};
}

Explanation explain(const Job& job, const scheduler::Closed& closed) {
  return {Reason::QueueClosed,
          formatted("Queue {} is closed{}", job.queue,
                    closed.opens_at ? " until " + format_time(*closed.opens_at) : "")};
}

Explanation explain(const Job& /*job*/, const scheduler::Drained& drained) {
  if (drained.outages == 0) {
    return {Reason::Drained, "The nodes that it needs are drained; `drover node list` says why"};
  }
  const std::string others =
      drained.outages == 1
          ? ""
          : formatted(", and {} more; see `drover node list`", drained.outages - 1);
  return {Reason::Drained, formatted("Nodes that it needs are out of service: {} ({}){}",
                                     drained.node, drained.outage, others)};
}

Explanation explain(const Job& /*job*/, const scheduler::NodesUnknown& unknown) {
  return {
      Reason::Resources,
      formatted("The nodes of pool {} are not known yet; `drover doctor` says why", unknown.pool)};
}

Explanation explain(const Job& /*job*/, const scheduler::MakingRoom& making) {
  return {Reason::Preempting, formatted("Its room is kept for it. It waits for {} to stop",
                                        count_of(making.runs, "run"))};
}

Explanation explain(const Job& /*job*/, const scheduler::TooLarge& verdict) {
  return {.reason = Reason::NeverFits,
          .message = formatted("{} large enough any more; change its request with `drover update`",
                               verdict.nodes_fitting > 0 ? "Too few nodes of its pools are"
                                                         : "No node of its pools is"),
          .is_hopeless = true};
}

}  // namespace

Explanation explain_obstacle(const Job& job, const scheduler::Obstacle& obstacle,
                             std::optional<Reason> last_setback) {
  Explanation explanation =
      std::visit([&](const auto& which) { return explain(job, which); }, obstacle);
  if (last_setback == Reason::Preempted) explanation.message.insert(0, "It was preempted. ");
  if (last_setback == Reason::WindowEnded) explanation.message.insert(0, "It was requeued. ");
  return explanation;
}

Explanation explain_handed_over(const Run& run) {
  return {.reason = run.reason.value_or(Reason::EngineQueue),
          .message = run.message,
          .expected_start = run.expected_start,
          .is_handed_over = true};
}

void conceal_ahead(std::string& message, std::int64_t ahead) {
  const std::string naming = name_ahead(ahead);
  const std::size_t place = message.find(naming);
  if (place != std::string::npos) message.replace(place, naming.size(), "Other work is ahead");
}

Failure refuse_too_large(const scheduler::Request& asked, const scheduler::TooLarge& verdict) {
  const Resources& most = verdict.largest;
  if (!verdict.has_nodes) {
    return fail_field("pools", "there is no node to run on", "see `drover pool list`");
  }
  const auto refuse = [](std::string_view field, const std::string& amount,
                         const std::string& largest, std::string hint) {
    return fail_field(field,
                      formatted("{} can never fit: the largest node has {}", amount, largest),
                      std::move(hint));
  };
  if (asked.gpus.memory > Bytes{} && most.gpus == Milli{}) {
    return fail_field("resources.gpuMemory", "it can never fit: there is no GPU",
                      "leave it out to run without; `drover doctor` says why none was found");
  }
  if (whole(asked.gpus.cards) > most.gpus) {
    return refuse("resources.gpus", count_of(asked.gpus.cards, "GPU"), amount_of(most.gpus, "GPU"),
                  most.gpus == Milli{}
                      ? "pass --gpus 0 to run without; `drover doctor` says why none was found"
                      : "pass --gpus " + format_milli(most.gpus) + " or less");
  }
  if (asked.gpus.memory > Bytes{} && verdict.largest_card == Bytes{}) {
    return fail_field("resources.gpuMemory", "it is not known how much memory the GPUs have",
                      "ask for a share, such as --gpus 0.5, or set the pool's gpuMemory");
  }
  if (asked.gpus.memory > verdict.largest_card) {
    return fail_field(
        "resources.gpuMemory",
        formatted("{} can never fit: the largest GPU has {}", format_bytes(asked.gpus.memory),
                  format_bytes_roughly(verdict.largest_card)),
        "pass --gpu-memory " + format_bytes(verdict.largest_card) + " or less");
  }
  if (asked.cpus > most.cpus) {
    return refuse("resources.cpus", amount_of(asked.cpus, "CPU"), amount_of(most.cpus, "CPU"),
                  "pass --cpus " + format_milli(most.cpus) + " or less");
  }
  if (asked.memory > most.memory) {
    return refuse("resources.memory", format_bytes(asked.memory) + " of memory",
                  format_bytes_roughly(most.memory),
                  "pass --memory " + format_bytes(most.memory) + " or less");
  }
  return fail_field("resources", "it can never fit: no one node has all of it",
                    "compare it with `drover pool list`");
}

std::string describe(const scheduler::Eviction& eviction) {
  using enum scheduler::Eviction::Cause;
  if (eviction.cause == window) return "Its queue has closed, so it will be queued again";
  if (eviction.cause == priority) {
    return formatted("Preempted for workload {}, of higher priority in its project",
                     eviction.for_job);
  }
  return "Preempted: another project takes back what its project had borrowed";
}

}  // namespace drover::control
