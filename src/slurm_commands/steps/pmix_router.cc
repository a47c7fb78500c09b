#include "slurm_commands/steps/pmix_router.h"

#include <algorithm>
#include <set>

namespace drover::slurm_commands::steps {
namespace {

/// PMIX_ERROR, in every version.
constexpr int pmix_failure = -1;

PmixRouter::Delivery answer_to(const PmixMessage& request, int status, std::string data) {
  return {static_cast<std::size_t>(request.node),
          {frame::answer, to_json(PmixMessage{.ticket = request.ticket,
                                              .node = request.node,
                                              .status = status,
                                              .data = std::move(data)})}};
}

}  // namespace

std::vector<PmixRouter::Delivery> PmixRouter::route(std::size_t sender, char channel,
                                                    PmixMessage message) {
  if (channel == frame::answer) {
    if (message.node < 0 || message.node >= std::ssize(layout_.nodes)) return {};
    return {answer_to(message, message.status, message.data)};
  }
  message.node = static_cast<int>(sender);
  const auto is_task = [&](int rank) {
    return rank >= 0 && rank < std::ssize(layout_.node_of_task);
  };
  if (!std::ranges::all_of(message.ranks, is_task) ||
      (channel == frame::fetch && message.ranks.empty())) {
    return {answer_to(message, pmix_failure, "")};
  }
  if (channel == frame::fence) return join_fence(std::move(message));
  const int owner = layout_.node_of_task[static_cast<std::size_t>(message.ranks[0])];
  return {{static_cast<std::size_t>(owner), {frame::fetch, to_json(message)}}};
}

std::vector<PmixRouter::Delivery> PmixRouter::join_fence(PmixMessage share) {
  std::set<int> nodes;
  for (const int rank : share.ranks) {
    nodes.insert(layout_.node_of_task[static_cast<std::size_t>(rank)]);
  }
  const std::size_t expected = nodes.empty() ? layout_.nodes.size() : nodes.size();
  auto& shares = fences_[share.ranks];
  std::deque<PmixMessage>& own = shares[share.node];
  own.push_back(std::move(share));
  if (shares.size() < expected) return {};

  std::string data;
  for (const auto& [node, queue] : shares) data += queue.front().data;
  std::vector<Delivery> answers;
  answers.reserve(shares.size());
  for (auto& [node, queue] : shares) {
    answers.push_back(answer_to(queue.front(), 0, data));
    queue.pop_front();
  }
  std::erase_if(shares, [](const auto& entry) { return entry.second.empty(); });
  return answers;
}

}  // namespace drover::slurm_commands::steps
