#pragma once

#include "engines/kubernetes/objects/crew.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {

/// What a crew's runners are to do. `launch.arguments` is its command, or its one word of text.
/// `launch.setup` has the sources that are to be fetched.
protocol::kubernetes::RolePlan role_plan_of(const Crew& crew, const std::string& mpi_key);

/// All its data sources, as a runner on another engine would be told of them.
std::vector<protocol::Source> sources_of(const Crew& crew, Environment& env);

/// One of its pods as a job of Slurm's.
SlurmJob slurm_job_in(const Crew& crew, const AttemptView& view, std::size_t rank);

}  // namespace drover::engines::kubernetes
