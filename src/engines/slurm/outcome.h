#pragma once

// Slurm's words in the engine interface's terms. No I/O.

#include "engines/slurm/job_files.h"

namespace drover::engines::slurm {

/// `ending` also stands for a state that this version does not know: nothing follows from either.
enum class Stage : std::uint8_t { waiting, running, suspended, ending, ended };
Stage stage_of(const JobRecord& job);

/// Whether a run that has ended was ever given nodes.
bool has_run(const JobRecord& run);

/// Why a job waits, and until when.
Observation waiting_of(const JobRecord& job);

/// What a job holds on each of its nodes. Its memory is what it `asked` for, if that is given,
/// since a Slurm that counts none reports each job as holding all.
std::vector<Placement> room_of(const JobRecord& job, const std::string& pool,
                               std::optional<Bytes> asked);

/// How a run ended that Slurm has a record of. Only a job of Drover's has `traces`.
Observation ending_of(const JobRecord& run, const Traces* traces);

/// The same by its traces alone, once Slurm has forgotten it.
Observation ending_of(const std::string& id, const Traces& traces, TimePoint now);

/// Why Slurm queued a job again after a run, where no accounting says.
std::string state_before_requeue(const Traces& traces);

/// Makes the ending of a run into that of one which Slurm will follow with another.
Observation as_requeue(Observation ending, const std::string& id);

}  // namespace drover::engines::slurm
