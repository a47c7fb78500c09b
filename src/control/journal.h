#pragma once

#include <variant>

#include "engines/engine.h"
#include "store/changes.h"

namespace drover::control {

/// Its request lacks the spec and the log's cap, which are looked up when it is carried out.
struct StartPod {
  engines::PodRequest request;
  int revision = 1;
};
struct StopPod {
  std::string key;
};
struct WithdrawPod {
  std::string key;
};
struct ReleasePod {
  std::string key;
};
struct FollowPod {
  engines::KnownPod job;
};
struct BlockAccounts {
  std::set<std::string> accounts;
};
struct RemovePod {
  std::string key;
};

/// Remove a deleted workload's files, then call Control::finish_deletion.
struct ClearFiles {
  std::int64_t workload = 0;
  std::string uuid;
  std::uint32_t uid = 0;
  Handover handover;
};

using Action = std::variant<StartPod, StopPod, WithdrawPod, ReleasePod, FollowPod, BlockAccounts,
                            RemovePod, ClearFiles>;

/// What applying some events gave: changes to commit, and actions to take only after that.
struct Journal {
  store::Changes changes;
  std::vector<Action> actions;
};

}  // namespace drover::control
