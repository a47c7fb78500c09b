#include "client/client.h"

#include "base/random.h"
#include "client/asking.h"
#include "client/efficiency.h"
#include "model/structure_report.h"

namespace drover::client {
namespace {

/// How long a server may take over what needs no work.
constexpr Duration prompt = 10s;

std::string path_of(std::string_view workload, std::string_view rest = {}) {
  return formatted("/workloads/{}{}", net::percent_encode(workload), rest);
}

std::string text_if(bool truth) {
  return truth ? "true" : "";
}

std::string text_if(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

net::Fields parameters_of(const ListQuery& query) {
  net::Fields parameters{{"search", query.search},
                         {"sortBy", query.sort_by},
                         {"sortOrder", query.sort_order},
                         {"deleted", text_if(query.deleted)}};
  for (const auto& filter : query.filters) parameters.emplace_back("filterBy", filter);
  return given(std::move(parameters), query.page);
}

Call post_once(std::string path, const std::string& key, std::string json = {}) {
  return {.method = "POST",
          .path = std::move(path),
          .json = std::move(json),
          .idempotency_key = key.empty() ? new_uuid() : key};
}

}  // namespace

std::string reference_to(const WorkloadReport& workload) {
  return workload.index ? formatted("{}_{}", workload.id, *workload.index)
                        : std::to_string(workload.id);
}

Result<Client> Client::connect() {
  FoundServer server = TRY(find_server());
  return Client(std::move(server.address), std::move(server.connection));
}

Result<WorkloadReply> Client::submit(const WorkloadSpec& spec, const std::string& key) {
  return ask<WorkloadReport>(post_once("/workloads", key, to_json(spec)));
}

Result<WorkloadReply> Client::copy(std::string_view workload, const Value& patch,
                                   const std::string& key) {
  return ask<WorkloadReport>(post_once(path_of(workload, "/copy"), key, write_json(patch)));
}

Result<WorkloadReply> Client::update(std::string_view workload, const Value& patch) {
  return ask<WorkloadReport>(
      {.method = "PATCH", .path = path_of(workload), .json = write_json(patch)});
}

Result<WorkloadReply> Client::stop(std::string_view workload) {
  return ask<WorkloadReport>({.method = "POST", .path = path_of(workload, "/stop")});
}

Result<WorkloadReply> Client::resume(std::string_view workload, const std::string& key) {
  return ask<WorkloadReport>(post_once(path_of(workload, "/resume"), key));
}

Result<WorkloadReply> Client::resume_failed(std::string_view workload, const std::string& key) {
  Call call = post_once(path_of(workload, "/resume"), key);
  call.query = {{"failedOnly", "true"}};
  return ask<WorkloadReport>(call);
}

Result<WorkloadReply> Client::restart(std::string_view workload, const std::string& key) {
  return ask<WorkloadReport>(post_once(path_of(workload, "/restart"), key));
}

Result<WorkloadReply> Client::remove(std::string_view workload) {
  return ask<WorkloadReport>({.method = "DELETE", .path = path_of(workload)});
}

Result<WorkloadReply> Client::get(std::string_view workload) {
  return ask<WorkloadReport>({.path = path_of(workload)});
}

Result<WorkloadReply> Client::wait(std::string_view workload, Duration timeout) {
  return ask<WorkloadReport>({.path = path_of(workload, "/wait"),
                              .query = {{"timeout", format_duration(timeout)}},
                              .timeout = timeout + prompt});
}

Result<Reply<WaitReport>> Client::why(std::string_view workload) {
  return ask<WaitReport>({.path = path_of(workload, "/why")});
}

Result<Reply<WaitReport>> Client::dry_run(const WorkloadSpec& spec) {
  return ask<WaitReport>({.method = "POST", .path = "/workloads/dry-run", .json = to_json(spec)});
}

Result<Reply<WorkloadList>> Client::list(const ListQuery& query) {
  return ask<WorkloadList>({.path = "/workloads", .query = parameters_of(query)});
}

Result<> Client::list_as_csv(const ListQuery& query, const net::BodySink& sink) {
  return transport_.download({.path = "/workloads.csv", .query = parameters_of(query)}, sink);
}

Result<Reply<EventList>> Client::events(std::string_view workload, const std::string& search,
                                        Page page) {
  return ask<EventList>(
      {.path = path_of(workload, "/events"), .query = given({{"search", search}}, page)});
}

Result<Reply<PodList>> Client::pods(std::string_view workload, Page page) {
  return ask<PodList>({.path = path_of(workload, "/pods"), .query = given({}, page)});
}

Result<Reply<RunList>> Client::runs(std::string_view workload, const std::string& phase,
                                    Page page) {
  return ask<RunList>(
      {.path = path_of(workload, "/runs"), .query = given({{"phase", phase}}, page)});
}

Result<std::string> Client::yaml(std::string_view workload, const std::string& element,
                                 bool objects) {
  return transport_.fetch(
      {.path = path_of(workload, "/yaml"),
       .query = given({{"element", element}, {"objects", objects ? "true" : ""}})});
}

Result<Reply<EfficiencyReport>> get_efficiency(Client& client, std::string_view workload) {
  return client.ask<EfficiencyReport>({.path = path_of(workload, "/efficiency")});
}

Result<Reply<Structure>> Client::structure(std::string_view workload) {
  return ask<Structure>({.path = path_of(workload, "/structure")});
}

Result<> Client::read_log(std::string_view workload, const LogQuery& query,
                          const net::BodySink& sink) {
  return transport_.download({.path = path_of(workload, "/logs"),
                              .query = given({{"attempt", text_if(query.attempt)},
                                              {"previous", text_if(query.previous)},
                                              {"pod", query.pod},
                                              {"container", query.container},
                                              {"merge", text_if(query.merge)},
                                              {"tail", text_if(query.extent.last_lines)},
                                              {"follow", text_if(query.extent.follow)}})},
                             sink);
}

Result<Reply<FileList>> Client::files(std::string_view workload, const std::string& path,
                                      Page page) {
  return ask<FileList>(
      {.path = path_of(workload, "/files"), .query = given({{"path", path}}, page)});
}

Result<> Client::read_file(std::string_view workload, const std::string& path, Extent extent,
                           const net::BodySink& sink) {
  return transport_.download({.path = path_of(workload, "/files/content"),
                              .query = given({{"path", path},
                                              {"tail", text_if(extent.last_lines)},
                                              {"follow", text_if(extent.follow)}})},
                             sink);
}

Result<> Client::read_outputs(std::string_view workload, const net::BodySink& sink) {
  return transport_.download({.path = path_of(workload, "/outputs")}, sink);
}

Result<> Client::write_file(std::string_view workload, const std::string& path, bool executable,
                            const net::StreamedBody& body) {
  TRY(transport_.fetch({.method = "PUT",
                        .path = path_of(workload, "/files/content"),
                        .query = given({{"path", path}, {"executable", text_if(executable)}}),
                        .streamed = &body}));
  return {};
}

Result<Reply<UploadReport>> Client::upload(const std::string& name, bool executable,
                                           const net::StreamedBody& body) {
  return ask<UploadReport>({.method = "POST",
                            .path = "/uploads",
                            .query = given({{"name", name}, {"executable", text_if(executable)}}),
                            .streamed = &body});
}

Result<std::unique_ptr<ExecChannel>> Client::open_exec(std::string_view workload,
                                                       const std::string& pod) {
  const std::string query = pod.empty() ? "" : "?pod=" + net::percent_encode(pod);
  return std::make_unique<ExecChannel>(
      TRY(transport_.open_websocket(path_of(workload, "/exec") + query)));
}

Result<Reply<ServerStatus>> Client::status() {
  return ask<ServerStatus>({.path = "/status", .timeout = prompt});
}

Result<Reply<ServerStatus>> Client::reload() {
  return ask<ServerStatus>({.method = "POST", .path = "/reload"});
}

Result<Reply<SnapshotReport>> Client::snapshot() {
  return ask<SnapshotReport>({.method = "POST", .path = "/snapshot"});
}

Result<> Client::shut_down() {
  TRY(transport_.fetch({.method = "POST", .path = "/shutdown", .timeout = prompt}));
  return {};
}

Result<Reply<PoolList>> Client::pools() {
  return ask<PoolList>({.path = "/pools"});
}

Result<Reply<QueueList>> Client::queues() {
  return ask<QueueList>({.path = "/queues"});
}

Result<Reply<TokenReport>> Client::create_token(const TokenRequest& request) {
  return ask<TokenReport>({.method = "POST", .path = "/tokens", .json = to_json(request)});
}

Result<Reply<TokenList>> Client::tokens(Page page) {
  return ask<TokenList>({.path = "/tokens", .query = given({}, page)});
}

Result<std::string> Client::revoke_token(std::int64_t id) {
  return transport_.fetch({.method = "DELETE", .path = formatted("/tokens/{}", id)});
}

}  // namespace drover::client
