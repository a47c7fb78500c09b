#pragma once

#include "api/route.h"
#include "files/growing_file.h"

namespace drover::api {

/// Which part of a file to send, and whether to follow it.
std::vector<Parameter> extent_parameters();

/// Sends a file as those parameters ask. When following, it goes on until `is_finished`, which is
/// asked after each event of the call's subject.
Result<> send_file(Call& call, files::GrowingFile file, std::string_view content_type,
                   net::Fields headers, const std::function<Result<bool>()>& is_finished);

/// Sends the log of the pod that the call and its query name.
Result<> send_log(Call& call);

/// Sends the lines of that log that have the query's `search`.
Result<> search_log(Call& call);

/// Adds the end of the log of the pod that failed first among several, if one did.
void add_last_lines(const files::WorkDirs& work_dirs, const files::WorkPlace& place,
                    std::int64_t position, WorkloadReport& report);

/// The latest log, as an entry of the working directory. Nothing for a whole array, or before the
/// first start.
Result<std::optional<FileEntry>> log_as_entry(Call& call);

}  // namespace drover::api
