#pragma once

// What Slurm's commands report, as plain data.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/site.h"

namespace drover::engines::slurm {

/// One job as squeue has it, or one run of a job as sacct has it.
struct JobRecord {
  std::string id;       ///< The number that is its alone, also in an array.
  std::string address;  ///< What `cancel` takes to end it and no more, such as 30_[2-9].
  std::uint32_t uid = 0;
  std::string user;
  std::string name;
  std::string account;    ///< Empty for none.
  std::string partition;  ///< The first, if it waits in several.
  std::string command;    ///< The path of its script. Only squeue has it.
  std::string work_dir;

  std::string state;           ///< One word, such as PENDING, COMPLETING or CANCELLED.
  std::string reason;          ///< Such as Priority; empty for none.
  int restarts = 0;            ///< Only squeue has it,
  bool was_preempted = false;  ///< and this, from when its time of grace begins.

  TimePoint submitted_at;          ///< A requeue moves it to that moment.
  std::optional<TimePoint> start;  ///< While it is pending, an estimate.
  std::optional<TimePoint> end;    ///< While it runs, when its time limit will end it.
  std::optional<Duration> time_limit;
  int exit_code = 0;  ///< The sacct of 22.05 takes 128 off a code of 128 or more.
  int signal = 0;

  std::vector<std::string> nodes;  ///< If it has had some. While COMPLETING, those not yet free.
  Resources total;                 ///< What it holds or held on all of them, or else asks for.
};

struct JobListing {
  std::vector<JobRecord> jobs;
  std::set<std::string> unreadable;  ///< The ids of the rows that made no sense.
};

/// A node, as a part of one partition.
struct NodeRecord {
  std::string name;
  std::string partition;
  std::string state;   ///< Such as idle or mixed.
  std::string outage;  ///< Its state and Slurm's reason, if no job can start there.
  Milli cpus;
  Bytes memory;
  std::vector<std::string> gpus;  ///< The type of each, which may be empty.
  Resources allocated;
  std::string address;
};

struct NodeListing {
  std::vector<NodeRecord> nodes;
  std::vector<Partition> partitions;
};

/// From `scontrol show config`.
struct Settings {
  std::string cluster;
  std::string version;
  Duration kill_wait = 30s;
  bool has_accounting = false;
  bool accounts_for_gpus = false;  ///< Otherwise sacct knows of no job's GPUs.
  bool enforces_limits = false;    ///< Otherwise a block stops nothing.
};

}  // namespace drover::engines::slurm
