#pragma once

// How the pods of a distributed workload find each other, in each framework's terms.

#include "model/gang.h"

namespace drover::engines {

// The ports that pods are given: below those that Linux gives to connections, and below PyTorch's
// usual 29500, which scripts write out.
inline constexpr int first_port = 20'000;
inline constexpr int port_count = 9'000;

/// Where one pod can be reached.
struct Endpoint {
  std::string host;
  int port = 0;  ///< Kept for it alone.
};
DROVER_RECORD(Endpoint, (), host, port)

/// Sets the variables that docs/distributed.md lists for the pod of that rank.
void set_rendezvous_variables(std::optional<Framework> framework,
                              const std::vector<Member>& members,
                              const std::vector<Endpoint>& endpoints, std::size_t rank,
                              Environment& env);

/// The argument vector of an MPI workload's first pod. A program that is not a launcher already is
/// started as one world over all the pods.
std::vector<std::string> with_mpi_launcher(std::vector<std::string> arguments);

}  // namespace drover::engines
