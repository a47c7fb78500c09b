#include "engines/rendezvous.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "model/mpi_launch.h"

namespace drover::engines {
namespace {

std::string address_of(const Endpoint& endpoint) {
  return formatted("{}:{}", endpoint.host, endpoint.port);
}

std::string hosts_of(std::span<const Endpoint> endpoints) {
  std::vector<std::string> hosts;
  hosts.reserve(endpoints.size());
  for (const Endpoint& endpoint : endpoints) hosts.push_back(endpoint.host);
  return join(hosts, ",");
}

/// One pod's view of the whole.
struct Seat {
  const std::vector<Member>& members;
  const std::vector<Endpoint>& endpoints;
  std::size_t number;

  [[nodiscard]] const Member& own() const { return members[number]; }
  [[nodiscard]] std::string rank() const { return std::to_string(number); }
  [[nodiscard]] std::string size() const { return std::to_string(members.size()); }
  [[nodiscard]] const std::string& first_host() const { return endpoints[0].host; }
  [[nodiscard]] std::string first_port() const { return std::to_string(endpoints[0].port); }
};

void set_master(const Seat& seat, Environment& env) {
  env["RANK"] = seat.rank();
  env["WORLD_SIZE"] = seat.size();
  env["MASTER_ADDR"] = seat.first_host();
  env["MASTER_PORT"] = seat.first_port();
}

void set_pytorch(const Seat& seat, Environment& env) {
  set_master(seat, env);
  env["LOCAL_RANK"] = "0";
  env["PET_NODE_RANK"] = env["NODE_RANK"] = seat.rank();
  env["PET_NNODES"] = seat.size();
  env["PET_MASTER_ADDR"] = seat.first_host();
  env["PET_MASTER_PORT"] = seat.first_port();
  env["PET_NPROC_PER_NODE"] = std::to_string(seat.own().processes);
}

void set_tensorflow(const Seat& seat, Environment& env) {
  const auto type_of = [](const Member& member) {
    return member.role.empty() ? std::string("worker") : member.role;
  };
  std::map<std::string, std::vector<std::string>> cluster;
  for (std::size_t rank = 0; rank < seat.members.size(); ++rank) {
    cluster[type_of(seat.members[rank])].push_back(address_of(seat.endpoints[rank]));
  }
  Value task = Value::map();
  task.add("type", Value::of(type_of(seat.own()))).add("index", to_value(seat.own().index));
  env["TF_CONFIG"] =
      write_json(Value::map().add("cluster", to_value(cluster)).add("task", std::move(task)));
}

void set_jax(const Seat& seat, Environment& env) {
  env["COORDINATOR_ADDRESS"] = seat.first_host();
  env["COORDINATOR_PORT"] = seat.first_port();
  env["NUM_PROCESSES"] = seat.size();
  env["PROCESS_ID"] = seat.rank();
  env["JAX_COORDINATOR_ADDRESS"] = address_of(seat.endpoints[0]);
}

void set_xgboost(const Seat& seat, Environment& env) {
  set_master(seat, env);
  env["WORKER_ADDRS"] = hosts_of(std::span(seat.endpoints).subspan(1));
  env["WORKER_PORT"] = std::to_string(seat.endpoints[seat.number].port);
  env["DMLC_TRACKER_URI"] = seat.first_host();
  env["DMLC_TRACKER_PORT"] = seat.first_port();
  env["DMLC_NUM_WORKER"] = seat.size();
  env["DMLC_TASK_ID"] = seat.rank();
  env["DMLC_ROLE"] = "worker";
}

void set_mpi(const Seat& seat, Environment& env) {
  const auto has_processes = [](const Member& member) { return member.processes > 0; };
  env["RUNAI_MPI_NUM_WORKERS"] = std::to_string(std::ranges::count_if(seat.members, has_processes));
  env["K_MPI_JOB_ROLE"] = seat.number == 0 ? "launcher" : "worker";
}

}  // namespace

void set_rendezvous_variables(std::optional<Framework> framework,
                              const std::vector<Member>& members,
                              const std::vector<Endpoint>& endpoints, std::size_t rank,
                              Environment& env) {
  const Seat seat{members, endpoints, rank};
  env["DROVER_RANK"] = seat.rank();
  env["DROVER_WORLD_SIZE"] = seat.size();
  env["DROVER_HOSTS"] = hosts_of(endpoints);
  env["DROVER_PORT"] = std::to_string(endpoints[rank].port);
  env["DROVER_MASTER_ADDR"] = seat.first_host();
  env["DROVER_MASTER_PORT"] = seat.first_port();
  if (!seat.own().role.empty()) {
    env["DROVER_ROLE"] = seat.own().role;
    env["DROVER_ROLE_INDEX"] = std::to_string(seat.own().index);
  }
  if (!framework) return;
  switch (*framework) {
    case Framework::pytorch: return set_pytorch(seat, env);
    case Framework::mpi: return set_mpi(seat, env);
    case Framework::tensorflow: return set_tensorflow(seat, env);
    case Framework::jax: return set_jax(seat, env);
    case Framework::xgboost: return set_xgboost(seat, env);
  }
}

std::vector<std::string> with_mpi_launcher(std::vector<std::string> arguments) {
  if (!names_mpi_launcher(join(arguments, " "))) {
    arguments.insert(arguments.begin(), {"srun", "--mpi=pmix", "--"});
  }
  return arguments;
}

}  // namespace drover::engines
