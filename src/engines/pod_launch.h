#pragma once

// Between the engine interface and a runner, wherever that runs.

#include <functional>

#include "engines/pod_environment.h"
#include "model/home.h"
#include "protocol/messages.h"

namespace drover::engines {

/// A launch that failed is free, but only if it was this brief. Its owner could stage a failure.
inline constexpr Duration longest_free_launch = 10s;

/// The spec's directory, or else the workload's own: in its pools' workDir, or else in `home`. A
/// sweep's run has one within that own directory.
std::string work_dir_of(const PodRequest& request, const Home& home);
std::string own_dir_of(const PodRequest& request, const Home& home);

/// Fills in the % patterns of a file's name, for the pod of that rank.
using PatternExpander = std::function<std::string(std::string_view pattern, std::size_t rank)>;

/// A pod's launch, but for its environment, its limits and the paths of its log and secrets.
protocol::Launch launch_of_pod(const AttemptView& attempt, std::size_t rank,
                               const std::string& script_path, const PatternExpander& expand);

/// Has the runner expand $(NAME), if the spec asks for that. `attempt_number` is as text.
void add_expansion(const AttemptView& attempt, std::size_t rank, std::string_view attempt_number,
                   Environment& env, protocol::Launch& launch);

/// The names of those whose values expansion could change.
std::vector<std::string> names_to_expand(const Environment& variables);

/// Runs the text with the host's shell.
std::vector<std::string> shell_line(std::string text);

void give_environment(Environment env, protocol::Launch& launch);

protocol::Signal signal_for(std::string key, int number, SignalTarget to);

/// A runner's account of its pod, which must have a claim, in the engine interface's terms.
Observation observation_of(const protocol::State& state);

}  // namespace drover::engines
