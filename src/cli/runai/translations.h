#pragma once

// How the value of each of Run:ai's flags becomes Drover's flags.

#include "cli/command.h"

namespace drover::cli::runai {

/// Gives Drover's flag `own` a value on behalf of `name`, which errors will then speak of. It is
/// wrong usage to give a flag of one value under two names.
Result<> give(Invocation& invocation, std::string_view name, std::string_view own,
              std::string value);

/// Reads the long form of --serving-port, if that was given.
Result<> shorten_serving_port(Invocation& invocation);

using Translation = Result<>(Invocation& invocation, std::string_view name,
                             const std::string& value);

Translation command_switch;
Translation name_prefix;
Translation secret_variable;
Translation pull_policy;
Translation whole_gpus;
Translation gpu_limit;
Translation gpu_request_type;
Translation preemptibility;
Translation restart_policy;
Translation runs_as_array;
Translation workers_as_nodes;
Translation no_master;
Translation clean_pod_policy;
Translation data_source;
Translation external_url;
Translation metric_threshold;
Translation hard_limit;
Translation seconds_as_duration;

}  // namespace drover::cli::runai
