#pragma once

// What the API answers about projects, departments, types, nodes and licences.

#include "model/report.h"
#include "model/share.h"

namespace drover {

struct ProjectReport : Project {
  std::vector<Share> shares;          ///< One for each pool.
  std::vector<std::string> warnings;  ///< About the request that this answers.
};
DROVER_RECORD(ProjectReport, (Project), shares, warnings)

struct ProjectList {
  std::vector<ProjectReport> projects;
  std::int64_t total = 0;
};
DROVER_RECORD(ProjectList, (), projects, total)

struct DepartmentReport : Department {
  std::vector<std::string> projects;  ///< Those that the caller may see.
  std::vector<Share> shares;
  std::vector<std::string> warnings;
};
DROVER_RECORD(DepartmentReport, (Department), projects, shares, warnings)

struct DepartmentList {
  std::vector<DepartmentReport> departments;
  std::int64_t total = 0;
};
DROVER_RECORD(DepartmentList, (), departments, total)

struct RoleRequest {
  std::optional<ProjectRole> role;
};
DROVER_RECORD(RoleRequest, (), role)

struct WorkloadTypeList {
  std::vector<TypeDefaults> workload_types;
  std::int64_t total = 0;
};
DROVER_RECORD(WorkloadTypeList, (), workload_types, total)

struct PriorityClass {
  Priority name = Priority::medium;
  int value = 0;  ///< Its number in Run:ai.
};
DROVER_RECORD(PriorityClass, (), name, value)

struct WorkloadPriorityList {
  std::vector<PriorityClass> workload_priorities;
  std::int64_t total = 0;
};
DROVER_RECORD(WorkloadPriorityList, (), workload_priorities, total)

/// A machine that serves several pools has one of these for each.
struct PoolNodeReport : NodeReport {
  std::string pool;
  PoolMode mode = PoolMode::dedicated;
  std::optional<std::string> partition;
};
DROVER_RECORD(PoolNodeReport, (NodeReport), pool, mode, partition)

struct NodeList {
  std::vector<PoolNodeReport> nodes;
  std::int64_t total = 0;
};
DROVER_RECORD(NodeList, (), nodes, total)

struct DrainRequest {
  std::string reason;
};
DROVER_RECORD(DrainRequest, (), reason)

struct LicenseReport {
  std::string name;
  std::int64_t total = 0;
  std::int64_t in_use = 0;
};
DROVER_RECORD(LicenseReport, (), name, total, in_use)

struct LicenseList {
  std::vector<LicenseReport> licenses;
  std::int64_t total = 0;
};
DROVER_RECORD(LicenseList, (), licenses, total)

}  // namespace drover
