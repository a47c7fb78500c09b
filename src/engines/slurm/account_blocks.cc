#include "engines/slurm/account_blocks.h"

#include <functional>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::engines::slurm {
namespace {

struct Block {
  std::string account;
  std::optional<std::int64_t> former_limit;
};
DROVER_RECORD(Block, (), account, former_limit)

std::string sentence_for(std::string_view what, const Error& error) {
  const std::string_view usual_hint =
      error.code == ErrorCode::Unavailable
          ? "check that slurmctld and slurmdbd answer"
          : "check that Slurm has the account, and that the server's user has AdminLevel=Operator";
  return formatted("{}: {}; {}", what, error.message,
                   error.hint.empty() ? usual_hint : std::string_view(error.hint));
}

}  // namespace

AccountBlocks::AccountBlocks(const Client& client, std::string file)
    : client_(client), file_(std::move(file)) {}

void AccountBlocks::want(std::set<std::string> accounts) {
  wanted_ = std::move(accounts);
}

std::vector<std::string> AccountBlocks::reconcile() {
  if (!wanted_) return {};
  if (const Result<> loaded = load(); !loaded) {
    return {
        formatted("no Slurm account is blocked or set free, since {} cannot be read: {}; mend "
                  "it, or remove it and lift the blocks that it lists with sacctmgr",
                  file_, loaded.error().message)};
  }
  std::vector<std::string> failures;
  Result<> outcome;
  const auto attempt = [&](std::string_view what, const std::function<Result<>()>& change) {
    // A cluster that gives no answer is waited for once, not for each account.
    if (outcome || outcome.error().code != ErrorCode::Unavailable) outcome = change();
    if (!outcome) failures.push_back(sentence_for(what, outcome.error()));
  };
  for (const std::string& account : *wanted_) {
    if (confirmed_.contains(account)) continue;
    attempt("cannot block the Slurm account " + quote(account), [&] { return block(account); });
  }
  for (const auto& listed : Listed(*listed_)) {
    const std::string& account = listed.first;
    if (wanted_->contains(account)) continue;
    attempt("cannot lift the block on the Slurm account " + quote(account),
            [&] { return lift(account); });
  }
  return failures;
}

Result<> AccountBlocks::load() {
  if (listed_) return {};
  const Result<std::string> text = os::read_file(file_);
  if (!text && text.error().code != ErrorCode::NotFound) return fail(text.error());
  const auto blocks = TRY(from_own_json<std::vector<Block>>(text.value_or("[]")));
  listed_.emplace();
  for (const Block& each : blocks) listed_->emplace(each.account, each.former_limit);
  return {};
}

Result<> AccountBlocks::save(Listed listed) {
  std::vector<Block> blocks;
  blocks.reserve(listed.size());
  for (const auto& [account, limit] : listed) blocks.push_back({account, limit});
  if (const Result<> saved = os::replace_file(file_, to_json(blocks) + '\n', 0600); !saved) {
    return fail(saved.error().code, saved.error().message, "check that the home can be written");
  }
  listed_ = std::move(listed);
  return {};
}

Result<> AccountBlocks::block(const std::string& account) {
  if (!listed_->contains(account)) {
    Listed listed = *listed_;
    listed.emplace(account, TRY(client_.job_limit(account)));
    TRY(save(std::move(listed)));
  }
  TRY(client_.set_blocked(account, true));
  confirmed_.insert(account);
  return {};
}

Result<> AccountBlocks::lift(const std::string& account) {
  confirmed_.erase(account);
  TRY(client_.set_blocked(account, false, listed_->at(account)));
  Listed listed = *listed_;
  listed.erase(account);
  return save(std::move(listed));
}

}  // namespace drover::engines::slurm
