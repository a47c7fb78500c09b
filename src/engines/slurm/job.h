#pragma once

#include <map>

#include "engines/slurm/guarded_files.h"

namespace drover::engines::slurm {

/// An attempt on its way into Slurm, in it, or out of it.
struct Job {
  enum class Step : std::uint8_t {
    doubtful,   ///< It may have been submitted. The next listing tells.
    unsent,     ///< It has not been.
    submitted,  ///< Slurm holds it, and its runners have no plan yet.
    accepted,   ///< Its id is being committed.
    cleared,    ///< It is to be released.
    unsure,     ///< It may have been. The next listing tells.
    released,
    ended,  ///< That has been reported.
  };

  JobPlace place;
  std::vector<Placement> asked;
  Step step = Step::unsent;
  std::optional<PodRequest> request;  ///< Until it is accepted.
  std::string id;
  int restarts = 0;  ///< Before the run that is being reported on.
  bool is_external = false;
  bool is_replica = false;  ///< As far as this server has been told.
  bool is_trusted = true;   ///< False if the database may be older than what has happened to it.

  bool has_started = false;  ///< Of this run, and so is `latest`.
  bool is_quiet = false;     ///< Its pods have no more news than their end.
  Observation standing;
  std::optional<JobRecord> latest;
  std::vector<protocol::SampleCursor> cursors;  ///< By rank.
  std::optional<Clock::time_point> accounting_awaited_since;

  std::optional<Clock::time_point> ending_since;
  bool is_missing = false;  ///< From the last listing. Its id may be another job's by now.

  bool must_stop = false;
  bool was_cancelled = false;
  std::optional<Observation> own_cause;  ///< Why it is cancelled if it has not started.

  std::string last_report;  ///< Enough of it to tell the next one from it.

  [[nodiscard]] const std::string& pool() const { return asked.at(0).pool; }

  /// Has it cancelled, unless it has started.
  void take_back();
};

/// The engine's jobs by key, and what its parts work with. For the engine's thread.
struct Desk {
  const Client& client;
  GuardedFiles files;
  Config config;
  Observer observer;
  std::map<std::string, Job> jobs;
  SampleSink sample_sink;

  [[nodiscard]] const PoolConfig* pool(std::string_view name) const;

  /// Adds a job that the server knows from before, or that was found.
  void take_up(const KnownPod& pod);

  /// Tells the observer, unless it is no news. Says whether it was.
  bool report(Job& job, Observation seen);

  /// Ends a job that Slurm does not have.
  void give_up(Job& job, Reason reason, std::string message);
};

}  // namespace drover::engines::slurm
