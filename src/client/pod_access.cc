#include "client/pod_access.h"

#include "client/asking.h"
#include "model/ssh_report.h"

namespace drover::client {
namespace {

Result<std::unique_ptr<ExecChannel>> open(Transport& transport, const PodTarget& target,
                                          std::string_view route) {
  const net::Fields query = given({{"pod", target.pod}, {"container", target.container}});
  return std::make_unique<ExecChannel>(TRY(transport.open_websocket(
      formatted("/workloads/{}/{}{}{}", net::percent_encode(target.workload), route,
                query.empty() ? "" : "?", net::encode_query(query)))));
}

}  // namespace

Result<std::unique_ptr<ExecChannel>> open_ports(Transport& transport, const PodTarget& target) {
  return open(transport, target, "ports");
}

Result<std::unique_ptr<ExecChannel>> open_ssh(Transport& transport, const PodTarget& target) {
  return open(transport, target, "ssh");
}

Result<> check_allows_ssh(Transport& transport) {
  return TRY(from_own_json<SshReport>(TRY(transport.fetch({.path = "/ssh"})))).check();
}

}  // namespace drover::client
