#include "engines/slurm/job_samples.h"

#include "engines/slurm/job_traces.h"
#include "protocol/job.h"

namespace drover::engines::slurm {
namespace {

constexpr std::size_t most_of_pod = 512U << 10U;
constexpr std::int64_t most_in_all = 1 << 20;

}  // namespace

Result<std::vector<SampleFindings>> look_for_samples(JobPlace owners,
                                                     std::vector<SampleQuery> queries) {
  std::vector<SampleFindings> all;
  all.reserve(queries.size());
  std::int64_t left = most_in_all;
  for (SampleQuery& query : queries) {
    if (left <= 0) break;
    owners.key = query.key;
    const std::string directory = owners.directory();
    SampleFindings& found = all.emplace_back(SampleFindings{std::move(query.cursors)});
    const Fd opened = TRY(open_afresh(directory));
    if (opened && found.cursors.empty()) {
      const auto plan = TRY(read_header(directory));
      found.cursors.resize(plan ? static_cast<std::size_t>(plan->runners) : 0);
    }
    found.samples.resize(found.cursors.size());
    std::size_t rank = 0;
    for (; rank < found.cursors.size() && left > 0; ++rank) {
      const std::string base = protocol::pod_base(directory, std::to_string(query.restart), rank);
      const Fd file = TRY(open_plain(protocol::samples_path(base)));
      if (!file) continue;
      auto batch = protocol::read_samples(file.get(), found.cursors[rank], most_of_pod);
      found.samples[rank] = std::move(batch.samples);
      found.has_more = found.has_more || batch.has_more;
      left -= batch.size;
    }
    found.has_more = found.has_more || rank < found.cursors.size();
  }
  return all;
}

}  // namespace drover::engines::slurm
