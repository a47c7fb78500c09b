#include "engines/kubernetes/objects/crew.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engines/kubernetes/objects/names.h"
#include "model/data_source.h"
#include "model/home.h"
#include "model/outputs.h"
#include "model/pod_policy.h"
#include "model/secret_uses.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {
namespace {

/// Each pod is told all the others' names in one variable, and Linux bounds a variable's length.
constexpr std::int64_t most_pods = 1024;

/// With the attempt's name and an index, it must make a host's name.
constexpr std::size_t longest_role_in_name = 24;

Result<> find_namespaces_secrets(Crew& crew) {
  for (const SecretUse& use : secret_uses(crew.spec())) {
    if (!crew.request.secrets.try_emplace(use.name).second) continue;
    if (use.group == "registryLogins") {
      return fail_field(use.field, "Drover has no secret " + quote(use.name),
                        "set it, or name the namespace's in kubernetes.pod.spec.imagePullSecrets");
    }
    if (!is_key_of_secret(use.name) || use.name.starts_with(own_object_prefix)) {
      return fail_field(use.field, "there is no secret " + quote(use.name),
                        "make it with `drover secret set`");
    }
    crew.namespaces_secrets.insert(use.name);
  }
  return {};
}

Result<Crew> crew_for(const PodRequest& request, const PoolConfig& pool, const Member& member,
                      std::size_t rank) {
  Crew crew{.pool = pool,
            .request = request,
            .owner = {.name = request.user},
            .attempt = name_of_attempt(request.key),
            .member = member,
            .first_rank = rank};
  crew.request.spec = std::make_shared<const WorkloadSpec>(as_seen_by(*request.spec, member.role));
  TRY(find_namespaces_secrets(crew));
  if (crew.uses_mpi() && request.pods.size() > 1 && !crew.has_runner()) {
    return fail_field("command", "under MPI it must be given, since Drover starts the launcher",
                      "write the image's entry point and its arguments as the command");
  }
  const bool needs_runner = request.sweep || !request.spec->outputs.empty();
  if (needs_runner && member.duty == Duty::works && !crew.has_runner()) {
    return fail_field(
        "command",
        formatted("on Kubernetes {} needs one, since an image's own entry point runs without "
                  "Drover's runner",
                  request.sweep ? "a sweep" : "`outputs`"),
        "write the image's entry point and its arguments as the command", ErrorCode::Unsupported);
  }
  return crew;
}

/// A role's name begins with a letter, so a number is no other crew's.
std::string name_for(const Crew& crew, const std::vector<Crew>& earlier) {
  const std::string& role = crew.member.role;
  const bool is_first_of_role = earlier.empty() || earlier.back().member.role != role;
  if (is_first_of_role && role.empty()) return crew.attempt;
  if (is_first_of_role && role.size() <= longest_role_in_name && !role.ends_with('-')) {
    return formatted("{}-{}", crew.attempt, role);
  }
  return formatted("{}-{}", crew.attempt, earlier.size());
}

/// An Indexed Job names its pods so, and the attempt's Service makes the names known.
std::vector<Endpoint> endpoints_of(const std::vector<Crew>& crews, bool is_gang) {
  // Pods of the nodes' own network must not all want one port.
  const std::uint64_t spread = std::stoull(short_digest(crews[0].attempt), nullptr, 16);
  const int port = first_port + static_cast<int>(spread % port_count);
  std::vector<Endpoint> endpoints;
  for (const Crew& crew : crews) {
    for (std::size_t index = 0; index < crew.size; ++index) {
      const std::string host = formatted("{}-{}", crew.name, index);
      endpoints.push_back({is_gang ? formatted("{}.{}", host, crew.attempt) : host, port});
    }
  }
  return endpoints;
}

Result<> check_is_possible(const PodRequest& request) {
  const WorkloadSpec& spec = *request.spec;
  if (spec.pod_count() > most_pods) {
    return fail_field("distributed",
                      formatted("on Kubernetes a workload has at most {} pods", most_pods),
                      "give fewer and larger pods", ErrorCode::TooLarge);
  }
  if (!request.handover.kubernetes || !request.config ||
      std::ssize(request.pods) != spec.pod_count()) {
    return fail(ErrorCode::Internal, "it was not admitted to Kubernetes");
  }
  return {};
}

}  // namespace

bool Crew::uses_mpi() const {
  return spec().distributed && spec().distributed->framework == Framework::mpi;
}

std::int64_t Crew::gpus() const {
  return std::max(member.resources.counted().gpus, request.pods[first_rank].resources.gpus).count /
         1000;
}

bool Crew::has_claim() const {
  const VolumeUse use = request.handover.kubernetes->volume;
  return use == VolumeUse::every_pod || (use == VolumeUse::first_pod && first_rank == 0);
}

bool Crew::gives_outputs() const {
  if (spec().outputs.empty() || !has_no_volume(request.handover)) return false;
  const std::vector<Member> members = members_of(spec());
  const auto first_worker = std::ranges::find(members, Duty::works, &Member::duty);
  return std::cmp_equal(first_worker - members.begin(), first_rank);
}

std::string Crew::work_dir() const {
  using protocol::kubernetes::work_dir;
  return request.sweep ? Home::run_in(work_dir, request.sweep->index) : std::string(work_dir);
}

bool Crew::has_runner() const {
  return member.duty == Duty::idles || !member.command.empty() || !spec().script.empty();
}

bool Crew::fetches_sources() const {
  return request.sources &&
         std::ranges::any_of(request.sources->list,
                             [](const DataSource& source) { return source.git || source.s3; });
}

bool Crew::has_sources_container() const {
  return fetches_sources() && !pool.sources_image.empty();
}

bool Crew::has_setup() const {
  return is_in_gang() || !spec().inputs.empty() || fetches_sources() || request.sweep != nullptr;
}

AttemptView Crew::view() const {
  return {.request = request,
          .owner = owner,
          .members = members_of(spec()),
          .endpoints = spec().distributed ? *endpoints : std::vector<Endpoint>(),
          .work_dir = work_dir(),
          .checkpoint_file = std::string(protocol::kubernetes::checkpoint_file)};
}

Result<std::vector<Crew>> crews_of(const PodRequest& request, const PoolConfig& pool) {
  TRY(check_is_possible(request));
  const std::vector<Member> members = members_of(*request.spec);
  const bool is_first_unlike = request.handover.kubernetes->volume == VolumeUse::first_pod;
  std::vector<Crew> crews;
  for (std::size_t rank = 0; rank < members.size(); ++rank) {
    const bool is_like_last =
        rank > (is_first_unlike ? 1U : 0U) && members[rank].role == members[rank - 1].role &&
        members[rank].duty == members[rank - 1].duty &&
        request.pods[rank].resources.gpus == request.pods[rank - 1].resources.gpus;
    if (is_like_last) {
      ++crews.back().size;
      continue;
    }
    Crew crew = TRY(crew_for(request, pool, members[rank], rank));
    crew.name = name_for(crew, crews);
    crews.push_back(std::move(crew));
  }
  const auto endpoints =
      std::make_shared<const std::vector<Endpoint>>(endpoints_of(crews, members.size() > 1));
  for (Crew& crew : crews) crew.endpoints = endpoints;
  return crews;
}

}  // namespace drover::engines::kubernetes
