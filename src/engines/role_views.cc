#include "engines/role_views.h"

#include "model/container_parts.h"

namespace drover::engines {

RoleViews::RoleViews(const AttemptView& attempt) : attempt_(attempt) {
  const WorkloadSpec& spec = *attempt.request.spec;
  for (const PodRole& role : given_roles(spec)) {
    PodRequest& request = requests_[role.name] = attempt.request;
    request.spec = std::make_shared<const WorkloadSpec>(as_seen_by(spec, role.name));
    views_.emplace(role.name, AttemptView{.request = request,
                                          .owner = attempt.owner,
                                          .members = attempt.members,
                                          .endpoints = attempt.endpoints,
                                          .work_dir = attempt.work_dir,
                                          .checkpoint_file = attempt.checkpoint_file,
                                          .home = attempt.home,
                                          .commands_dir = attempt.commands_dir,
                                          .job_dir = attempt.job_dir});
  }
}

const AttemptView& RoleViews::of_pod(std::size_t rank) const {
  const auto view = views_.find(attempt_.members[rank].role);
  return view == views_.end() ? attempt_ : view->second;
}

}  // namespace drover::engines
