// The routes that read and search a workload's logs.

#include "api/file_search.h"
#include "api/logs.h"
#include "api/route.h"
#include "model/search_report.h"

namespace drover::api {

std::vector<Route> log_routes() {
  const std::vector<Parameter> which{
      {"attempt", "integer", "Which attempt's log; by default the latest"},
      {"previous", "boolean", "The attempt before the latest"},
      {"pod", "string", "A pod's name, rank or host name"},
      {"container", "string", "A container's name; by default the main one"}};
  return {
      Route("GET", "/api/v1/workloads/{id}/logs", Permission::owner, send_log, "readLog",
            "Read its combined output")
          .takes(which)
          .takes({{"merge", "boolean",
                   "Every pod's lines, each after its rank; the default if several pods have "
                   "commands"},
                  {"offsets", "string",
                   "For a merged log, the byte to begin at in each pod's, as in 10,0"}})
          .takes(extent_parameters())
          .gives({"text/plain"}),
      Route("GET", "/api/v1/workloads/{id}/logs/matches", Permission::owner, search_log,
            "searchLog", "Find the lines of one pod's log that have some text")
          .takes(which)
          .takes(search_parameters())
          .gives(json_of<MatchList>),
  };
}

}  // namespace drover::api
