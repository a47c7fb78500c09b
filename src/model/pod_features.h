#pragma once

// What a spec asks of its pods beyond a command: the rules that admission and the engines share.

#include "model/spec.h"

namespace drover {

/// Whether any of its pods runs in a container.
bool has_images(const WorkloadSpec& spec);

/// Whether any of its pods has a probe.
bool has_probes(const WorkloadSpec& spec);

/// Whether its pods have a stage before their command, and a private directory.
bool needs_setup(const WorkloadSpec& spec);

/// `docker`, or by default whether it is a workspace, or its command or script has that word.
bool wants_docker(const WorkloadSpec& spec);

/// A name as the end of a variable's: "my-data" gives MY_DATA.
std::string variable_part(std::string_view name);

/// DROVER_SOCKET_NAME or DROVER_PORT_NAME, which tells its application where to listen.
std::string variable_of(const ConnectionSpec& connection);

// Parts of `validate`, each in the file of its name.
Result<> check_containers(const WorkloadSpec& spec);
Result<> check_connections(const WorkloadSpec& spec);
Result<> check_data_sources(const WorkloadSpec& spec);
Result<> check_probes(const WorkloadSpec& spec);
Result<> check_volumes(const WorkloadSpec& spec);        ///< And mounts, and `startIn`.
Result<> check_secret_fields(const WorkloadSpec& spec);  ///< In secret_uses.cc.

// What those have in common.
Result<> check_count(std::string_view field, std::size_t count, std::size_t most);
Result<> check_command(std::string_view field, const Command& command);

}  // namespace drover
