#pragma once

// Each function is defined in the file of its name.

#include "cli/command.h"

namespace drover::cli {

std::vector<Command> submit_commands();
std::vector<Command> list_commands();
std::vector<Command> inspect_commands();
std::vector<Command> structure_commands();
std::vector<Command> metric_commands();
std::vector<Command> top_commands();
std::vector<Command> step_commands();
std::vector<Command> efficiency_commands();
std::vector<Command> profile_commands();
std::vector<Command> output_commands();
std::vector<Command> cp_commands();
std::vector<Command> result_commands();
std::vector<Command> life_cycle_commands();
std::vector<Command> exec_commands();
std::vector<Command> project_commands();
std::vector<Command> department_commands();
std::vector<Command> credit_commands();
std::vector<Command> statement_commands();
std::vector<Command> type_commands();
std::vector<Command> node_commands();
std::vector<Command> simulate_commands();
std::vector<Command> server_commands();
std::vector<Command> queue_commands();
std::vector<Command> token_commands();
std::vector<Command> user_commands();
std::vector<Command> login_commands();
std::vector<Command> tunnel_commands();
std::vector<Command> console_commands();
std::vector<Command> secret_commands();
std::vector<Command> audit_commands();
std::vector<Command> shims_commands();
std::vector<Command> shell_commands();
std::vector<Command> connect_commands();
std::vector<Command> share_commands();
std::vector<Command> port_commands();
std::vector<Command> ssh_commands();
std::vector<Command> software_commands();
std::vector<Command> hardware_commands();
std::vector<Command> advise_commands();
std::vector<Command> template_commands();
std::vector<Command> data_source_commands();
std::vector<Command> mcp_commands();

}  // namespace drover::cli
