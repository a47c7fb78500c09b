#pragma once

#include <map>
#include <optional>
#include <set>

#include "engines/slurm/client.h"

namespace drover::engines::slurm {

/// Brings the accounts that Slurm blocks in line with those that are to be blocked. It lifts only
/// its own blocks, which it lists in a file. For one thread.
class AccountBlocks {
 public:
  AccountBlocks(const Client& client, std::string file);

  void want(std::set<std::string> accounts);

  /// Does nothing before the first `want`. Gives a sentence for each change that Slurm refused;
  /// the next call tries those again.
  std::vector<std::string> reconcile();

 private:
  /// Each account, with the limit on its jobs that the block took the place of.
  using Listed = std::map<std::string, std::optional<std::int64_t>>;

  Result<> load();
  Result<> save(Listed listed);
  Result<> block(const std::string& account);
  Result<> lift(const std::string& account);

  const Client& client_;
  std::string file_;
  std::optional<std::set<std::string>> wanted_;
  std::optional<Listed> listed_;     ///< In the file: they may be blocked.
  std::set<std::string> confirmed_;  ///< By Slurm, since this server started.
};

}  // namespace drover::engines::slurm
