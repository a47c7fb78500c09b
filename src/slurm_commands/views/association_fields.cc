#include "slurm_commands/views/association_fields.h"

#include "base/text.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

bool is_of_project(const Entry& entry) {
  return entry.project != nullptr && entry.user.empty();
}

Cell account(const Entry& entry) {
  return entry.project == nullptr ? std::string() : entry.project->name;
}

Cell admin_level(const Entry& entry) {
  if (entry.submitter == nullptr) return "";
  if (entry.submitter->is_administrator == true) return "Administrator";
  return entry.submitter->is_administrator == false ? "None" : "";
}

Cell default_account(const Entry& entry) {
  std::string project(default_name);
  if (entry.submitter == nullptr || !entry.submitter->projects.contains(project)) return "";
  return project;
}

Cell host(const Entry& entry) {
  return entry.host;
}

Cell limit(const Entry& entry) {
  if (!is_of_project(entry)) return "";
  const Amounts& most = entry.project->limit;
  Words parts;
  if (most.cpus) parts.push_back(formatted("cpu={}", rounded_up(*most.cpus)));
  if (most.gpus) parts.push_back(formatted("gres/gpu={}", rounded_up(*most.gpus)));
  if (most.memory) parts.push_back("mem=" + size_text(*most.memory));
  return join(parts, ",");
}

Cell name(const Entry& entry) {
  return entry.name;
}

Cell organization(const Entry& entry) {
  return entry.project == nullptr ? std::string() : entry.project->department.value_or("");
}

Cell shares(const Entry& entry) {
  return shares_of(entry);
}

Cell user(const Entry& entry) {
  return entry.user;
}

/// A name that is cut short means the first that begins so. A header is given where it differs.
constexpr Field<Entry> fields[] = {
    {{"Account", 0, "", 10}, account},
    {{"Acct", 0, "Account", 10}, account},
    {{"AdminLevel", 0, "Admin", 9}, admin_level},
    {{"Cluster", 0, "", 10}, "drover"},
    {{"ControlHost", 0, "", 15}, host},
    {{"ControlPort", 0, "", 12}, ""},
    {{"DefaultAccount", 0, "Def Acct", 10}, default_account},
    {{"DefaultQOS", 0, "Def QOS", 9}, ""},
    {{"Description", 0, "Descr", 20}, ""},
    {{"Fairshare", 0, "Share", 9}, shares},
    {{"Flags", 0, "", 40}, ""},
    {{"GraceTime", 0, "", 10}, ""},
    {{"GrpCPUMins", 0, "", 11}, ""},
    {{"GrpCPUs", 0, "", 8}, ""},
    {{"GrpJobs", 0, "", 7}, ""},
    {{"GrpMemory", 0, "GrpMem", 7}, ""},
    {{"GrpNodes", 0, "", 8}, ""},
    {{"GrpSubmitJobs", 0, "GrpSubmit", 9}, ""},
    {{"GrpTRES", 0, "", 13}, limit},
    {{"GrpTRESMins", 0, "", 13}, ""},
    {{"GrpTRESRunMins", 0, "", 13}, ""},
    {{"GrpWall", 0, "", 11}, ""},
    {{"ID", 0, "", 6}, ""},
    {{"MaxCPUMinsPerJob", 0, "MaxCPUMins", 11}, ""},
    {{"MaxCPUsPerJob", 0, "MaxCPUs", 8}, ""},
    {{"MaxJobs", 0, "", 7}, ""},
    {{"MaxJobsPA", 0, "", 9}, ""},
    {{"MaxJobsPerUser", 0, "MaxJobsPU", 9}, ""},
    {{"MaxJobsPU", 0, "", 9}, ""},
    {{"MaxNodesPerJob", 0, "MaxNodes", 8}, ""},
    {{"MaxSubmitJobs", 0, "MaxSubmit", 9}, ""},
    {{"MaxSubmitJobsPerUser", 0, "MaxSubmitPU", 11}, ""},
    {{"MaxSubmitPA", 0, "", 11}, ""},
    {{"MaxSubmitPU", 0, "", 11}, ""},
    {{"MaxTRESPerJob", 0, "MaxTRES", 13}, ""},
    {{"MaxTRESMinsPerJob", 0, "MaxTRESMins", 13}, ""},
    {{"MaxTRESPA", 0, "", 13}, ""},
    {{"MaxTRESPerNode", 0, "", 14}, ""},
    {{"MaxTRESPerUser", 0, "MaxTRESPU", 13}, ""},
    {{"MaxTRESPU", 0, "", 13}, ""},
    {{"MaxWallDurationPerJob", 0, "MaxWall", 11}, ""},
    {{"MinTRESPerJob", 0, "MinTRES", 13}, ""},
    {{"Name", 0, "", 10}, name},
    {{"Organization", 0, "Org", 20}, organization},
    {{"Partition", 0, "", 10}, ""},
    {{"ParentName", 0, "", 10}, ""},
    {{"Preempt", 0, "", 10}, ""},
    {{"PreemptExemptTime", 0, "", 19}, ""},
    {{"PreemptMode", 0, "", 11}, ""},
    {{"Priority", 0, "", 10}, ""},
    {{"QOSLevel", 0, "QOS", 20}, "normal"},
    {{"RPC", 0, "", 5}, ""},
    {{"Shares", 0, "Share", 9}, shares},
    {{"UsageFactor", 0, "", 11}, ""},
    {{"UsageThreshold", 0, "UsageThres", 10}, ""},
    {{"User", 0, "", 10}, user},
};

}  // namespace

std::span<const Field<Entry>> association_fields() {
  return fields;
}

}  // namespace drover::slurm_commands
