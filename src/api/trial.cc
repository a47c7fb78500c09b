#include "api/trial.h"

#include "model/reorganizing.h"

namespace drover::api {

Result<> open_trial(const Call& call, const std::string& user, const TrialConfig& trial) {
  Project project;
  project.name = std::string(trial_prefix) + user;
  project.members = {user};
  project.limit.gpus = trial.gpu_limit;
  const std::string& name = project.name;
  const auto config = call.services.control.config();

  const auto open = [&](control::State& state) -> Result<control::Accepted> {
    if (const Project* existing = state.organization()->project(name)) {
      if (is_member(*existing, user)) return control::Accepted{};
      return fail(ErrorCode::Conflict, formatted("project {} exists, and is not theirs", name),
                  formatted("delete it, or add {} to it to approve them without a trial", user));
    }
    TRY(state.reorganize([&](Organization& organization) -> Result<> {
      TRY(create_project(organization, to_value(project), *config));
      organization.funding.push_back({.project = name, .ends_at = state.time() + trial.length});
      return {};
    }));
    if (trial.credit == Money{}) return control::Accepted{};
    Result<control::Accepted> granted = state.post({.kind = EntryKind::grant,
                                                    .from = std::string(issued_account),
                                                    .to = wallet_account(name),
                                                    .amount = trial.credit,
                                                    .project = name,
                                                    .author = call.caller.name,
                                                    .note = "Trial credit"});
    if (granted) return granted;
    TRY(state.reorganize(
        [&](Organization& organization) { return delete_project(organization, name); }));
    return granted;
  };
  TRY(call.services.control.change({.apply = open}));
  return {};
}

}  // namespace drover::api
