#include "oidc/flows.h"

#include <algorithm>

namespace drover::oidc {

void Flows::add(const std::string& secret, Flow flow, TimePoint moment) {
  std::erase_if(flows_, [&](const auto& each) { return each.second.expires_at <= moment; });
  if (flows_.size() >= most) {
    std::map<std::string, int> counts;
    for (const auto& [key, each] : flows_) ++counts[each.source];
    flows_.erase(std::ranges::min_element(flows_, {}, [&](const auto& each) {
      return std::pair(-counts[each.second.source], each.second.expires_at);
    }));
  }
  flows_.emplace(secret, std::move(flow));
}

Flow* Flows::find(const std::string& secret, TimePoint moment) {
  const auto found = flows_.find(secret);
  return found != flows_.end() && found->second.expires_at > moment ? &found->second : nullptr;
}

std::string Flows::awaiting(std::string_view state) const {
  if (state.empty()) return {};
  for (const auto& [secret, flow] : flows_) {
    if (flow.state == state) return secret;
  }
  return {};
}

}  // namespace drover::oidc
