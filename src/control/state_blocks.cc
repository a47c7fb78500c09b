// How State keeps projects with no credit from submitting straight to a cluster.

#include <algorithm>

#include "control/state.h"
#include "model/partitions.h"
#include "model/site.h"

namespace drover::control {
namespace {

std::map<std::string, std::string> accounts_to_follow(const Organization& organization,
                                                      const Config& config) {
  const auto has_price = [](const PoolConfig& pool) {
    return is_of_cluster(pool) && pool.price != Price{};
  };
  std::map<std::string, std::string> accounts;
  if (!config.slurm.enforce_credit || std::ranges::none_of(config.pools, has_price)) {
    return accounts;
  }
  for (const Project& project : organization.projects) {
    std::string account = account_of(project, config);
    // A block on the root would hold for the whole cluster.
    if (account.empty() || account == root_account) continue;
    accounts.emplace(project.name, std::move(account));
  }
  return accounts;
}

}  // namespace

void State::review_blocks() {
  AccountWatch& watch = credit_watch_.accounts();
  if (watch.is_outdated()) watch.follow(accounts_to_follow(*organization_, *config_));
  std::optional<std::set<std::string>> accounts = watch.review(accountant_, now_);
  if (!accounts || !config_->site || accounts == blocked_accounts_) return;
  blocked_accounts_ = accounts;
  journal_.actions.emplace_back(BlockAccounts{std::move(*accounts)});
}

}  // namespace drover::control
