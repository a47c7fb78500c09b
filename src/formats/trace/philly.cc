// Microsoft's Philly trace as a table of jobs, and the table of its tenants.

#include "base/encoding.h"
#include "formats/trace.h"
#include "formats/trace/readers.h"
#include "model/limits.h"

namespace drover::formats {
namespace trace {

Reading read_philly(std::string_view text) {
  const auto header = find_header(text, {"timestamp", "duration", "num_gpus", "cluster"});
  if (!header) return std::nullopt;
  for (const std::string_view column : {"timestamp", "duration", "num_gpus"}) {
    TRY(require(*header, {column}, "a Philly trace has timestamp, duration, num_gpus and cluster"));
  }
  Trace trace{.format = TraceFormat::philly};
  std::int64_t rows = 0;
  TRY(for_each_row(*header, {}, [&](const Row& row) -> Result<> {
    ++rows;
    const auto submitted = TRY(row.time({"timestamp"}));
    const Duration ran = TRY(row.seconds({"duration"})).value_or(0s);
    const std::int64_t gpus = TRY(row.count({"num_gpus"}, largest_count)).value_or(0);
    if (!submitted) return skip(trace, Skip::no_submit_time);
    if (ran == 0s) return skip(trace, Skip::no_run_time);
    if (gpus == 0) return skip(trace, Skip::no_resources);
    const std::string tenant(row.text({"cluster", "vc", "tenant"}));
    return add_job(trace, {.id = std::to_string(rows),
                           .group = tenant,
                           .user = tenant,
                           .submitted = *submitted,
                           .run_time = ran,
                           .resources = {.gpus = whole(gpus)}});
  }));
  return trace;
}

}  // namespace trace

Result<Tenants> read_tenants(std::string_view bytes) {
  const std::string text = decode_text(bytes).text;
  const auto header = trace::find_header(text, {"vc", "tenant", "node num", "nodes"});
  const trace::Names name{"vc", "tenant"};
  const trace::Names size{"node num", "nodes"};
  Tenants tenants;
  if (header && header->has(name) && header->has(size)) {
    TRY(trace::for_each_row(*header, {}, [&](const trace::Row& row) -> Result<> {
      const auto nodes = TRY(row.count(size, limits::nodes));
      if (!nodes) return row.refuse(size, "is not a number", "give the tenant's nodes, or 0");
      if (row.text(name).empty()) return row.refuse(name, "is not a name", "name the tenant");
      if (tenants.emplace(row.text(name), *nodes).second) return {};
      return row.refuse(name, "is listed twice", "remove one of the lines");
    }));
  }
  if (!tenants.empty()) return tenants;
  return fail(ErrorCode::Invalid, "it lists no tenants",
              "write the header tenant,nodes and then a line for each");
}

}  // namespace drover::formats
