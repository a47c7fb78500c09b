#pragma once

// What sinfo, scontrol and sacctmgr are asked to print, and how that is read.

#include "engines/slurm/records.h"

namespace drover::engines::slurm {

std::string sinfo_format(std::string_view delimiter);

/// A node whose row makes no sense is kept, as out of service.
Result<NodeListing> read_sinfo(std::string_view text, std::string_view delimiter);

/// Of `scontrol show config`.
Result<Settings> read_settings(std::string_view text);

/// Of `scontrol show reservation`.
std::set<std::string> read_reserved_nodes(std::string_view text);

struct Association {
  std::string account;
  std::string user;  ///< Empty for that of the account itself.
  std::optional<std::int64_t> job_limit;
};
inline constexpr std::string_view association_format = "format=Account,User,GrpSubmitJobs";
Result<std::vector<Association>> read_associations(std::string_view text);

}  // namespace drover::engines::slurm
