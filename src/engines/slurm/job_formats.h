#pragma once

// What squeue and sacct are asked to print, and how that is read. Text, not --json: Slurm 22.05
// reports every exit code as 0 in JSON, and later versions change its shape.

#include "engines/slurm/records.h"

namespace drover::engines::slurm {

std::string squeue_format(std::string_view delimiter);
Result<JobListing> read_squeue(std::string_view text, std::string_view delimiter);

std::string sacct_format();
Result<JobListing> read_sacct(std::string_view text, std::string_view delimiter);

/// Keeps the runs of the latest job to have had each of these ids, each job's oldest first.
void keep_latest_jobs(JobListing& runs, const std::vector<std::string>& ids);

/// An address as scancel reads it: with no step as in 30_[1-9:2], and in pieces if it is long.
Result<std::vector<std::string>> spell_out(const std::string& address);

}  // namespace drover::engines::slurm
