// The calls of the client that go to sacctmgr.

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "engines/slurm/client.h"
#include "engines/slurm/cluster_formats.h"
#include "engines/slurm/commands.h"
#include "engines/slurm/refusals.h"

namespace drover::engines::slurm {
namespace {

Result<std::vector<Association>> associations(Commands& commands, const Settings& cluster,
                                              const std::string& condition) {
  Call call{"sacctmgr",
            {"--noheader", "--parsable2", "show", "associations", "cluster=" + cluster.cluster,
             std::string(association_format)}};
  if (!condition.empty()) call.arguments.push_back(condition);
  const std::string text = TRY(commands.ask(std::move(call)));
  return read_associations(text);
}

/// NotFound if there is no such account.
Result<std::optional<std::int64_t>> limit_of(Commands& commands, const Settings& cluster,
                                             const std::string& account) {
  // To sacctmgr an empty name means every account, and one with a comma several.
  if (account.empty() || printable(account) != account ||
      account.find_first_of(",'\"|[]") != std::string::npos || trim(account) != account) {
    return fail(ErrorCode::Invalid, quote(account) + " cannot be the name of an account");
  }
  if (!cluster.has_accounting) {
    return fail(ErrorCode::NotFound, "the cluster has no slurmdbd, and so no accounts");
  }
  const auto found = TRY(associations(commands, cluster, "account=" + account));
  const auto own = std::ranges::find(found, std::string(), &Association::user);
  if (own != found.end()) return own->job_limit;
  return fail(ErrorCode::NotFound, formatted("sacctmgr shows no account {} on cluster {}",
                                             quote(account), cluster.cluster));
}

Result<> set_limit(Commands& commands, const Settings& cluster, const std::string& account,
                   std::optional<std::int64_t> limit) {
  const os::ProgramEnd end = TRY(commands.run(
      {"sacctmgr",
       {"--immediate", "modify", "account", "where", "name=" + account,
        "cluster=" + cluster.cluster, "set", formatted("GrpSubmitJobs={}", limit.value_or(-1))}}));
  // "Nothing modified" is said of a change that was not needed and of one that was not made.
  if (TRY(limit_of(commands, cluster, account)) == limit) return {};
  if (end.exit_code != 0) return fail(refusal_of("sacctmgr", end));
  return fail(ErrorCode::Invalid, "sacctmgr reported no error, but GrpSubmitJobs is unchanged");
}

Error as_refusal(Error error) {
  if (error.code == ErrorCode::NotFound) error.code = ErrorCode::Invalid;
  return error;
}

}  // namespace

Result<decltype(Site::accounts)> Client::accounts(bool own_only) const {
  decltype(Site::accounts) users_by_account;
  const Settings cluster = TRY(settings());
  if (!cluster.has_accounting) return users_by_account;
  const std::string condition =
      own_only ? "user=" + TRY(os::Accounts().of_uid(::geteuid())).name : "";
  const auto found = TRY(associations(*commands_, cluster, condition));
  for (const Association& association : found) {
    auto& users = users_by_account[association.account];
    if (!association.user.empty()) users.push_back(association.user);
  }
  for (auto& [account, users] : users_by_account) {
    std::ranges::sort(users);  // A user may have an association for each partition.
    users.erase(std::unique(users.begin(), users.end()), users.end());
  }
  return users_by_account;
}

Result<std::optional<std::int64_t>> Client::job_limit(const std::string& account) const {
  const Settings cluster = TRY(settings());
  return limit_of(*commands_, cluster, account).map_error(as_refusal);
}

Result<> Client::set_blocked(const std::string& account, bool is_blocked,
                             std::optional<std::int64_t> former_limit) const {
  if (is_blocked && to_lower(account) == "root") {
    return fail(ErrorCode::Invalid, "every account lies beneath root, and would be blocked with it",
                "give the project another slurmAccount");
  }
  const Settings cluster = TRY(settings());
  const auto limit = limit_of(*commands_, cluster, account);
  if (!limit && !is_blocked && limit.error().code == ErrorCode::NotFound) return {};
  if (!limit) return fail(as_refusal(limit.error()));

  // Any other limit than 0 is an administrator's.
  const std::optional<std::int64_t> wanted = is_blocked ? 0 : *limit == 0 ? former_limit : *limit;
  if (wanted != *limit) TRY(set_limit(*commands_, cluster, account, wanted).map_error(as_refusal));
  if (!is_blocked || cluster.enforces_limits) return {};
  return fail(ErrorCode::Invalid, "the cluster enforces no limits, so the block stops nothing",
              "add `limits` to AccountingStorageEnforce in slurm.conf, and restart slurmctld");
}

}  // namespace drover::engines::slurm
