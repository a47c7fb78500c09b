#include "api/charted.h"

#include <algorithm>

#include "api/pods.h"
#include "base/text.h"
#include "model/serving.h"
#include "store/attempts.h"
#include "telemetry/series_store.h"

namespace drover::api {
namespace {

using telemetry::Charted;
using telemetry::ChartedPod;

/// Attempts are read this many at a time, so that no transaction is long.
constexpr std::int64_t attempts_at_once = 1000;
constexpr std::size_t most_pods = 100'000;

/// Which pods an element has.
struct Selection {
  std::optional<std::int64_t> position;
  std::optional<std::string> role;
  std::optional<PodChoice> pod;
};

Failure no_element(const Subject& subject, const std::string& element, std::string hint = {}) {
  if (hint.empty()) hint = formatted("`drover structure {}` lists them", subject.reference());
  return fail_field("element",
                    formatted("workload {} has no element {}", subject.reference(), quote(element)),
                    std::move(hint), ErrorCode::NotFound);
}

Result<Selection> select(const Subject& subject, const std::string& element) {
  Selection chosen{subject.position};
  if (element == "workload") return chosen;
  const Workload& workload = subject.workload;
  std::vector<std::string_view> parts = split(element, '/');
  if (parts.size() >= 2 && parts[0] == (has_replicas(workload) ? "replica" : "run")) {
    const auto index = parse_integer(parts[1]);
    chosen.position = index && workload.array ? workload.array->position_of(*index) : std::nullopt;
    if (!chosen.position || (subject.position && subject.position != chosen.position)) {
      return no_element(subject, element);
    }
    parts.erase(parts.begin(), parts.begin() + 2);
    if (parts.empty()) return chosen;
  }
  if (parts.size() != 2 || parts[1].empty()) return no_element(subject, element);
  if (parts[0] == "role") {
    chosen.role = parts[1];
  } else if (parts[0] == "pod") {
    chosen.pod = TRY(choose_pod({workload, chosen.position}, std::string(parts[1]), "pods"));
    chosen.position = chosen.pod->position;
  } else {
    return no_element(subject, element);
  }
  return chosen;
}

bool has(const Selection& chosen, const Run& run, std::size_t rank) {
  if (chosen.role) return run.pods[rank].role == chosen.role;
  if (!chosen.pod) return true;
  const std::string& word = chosen.pod->pod;
  return chosen.pod->attempt.value_or(run.attempt) == run.attempt &&
         (word.empty() || word == std::to_string(rank) || word == run.pods[rank].host_name());
}

ChartedPod chart_of(const Run& run, const PodRecord& record, const ResourceRequest& request,
                    TimePoint moment) {
  ChartedPod pod{.node = record.node,
                 .placed_at = run.terms ? run.terms->placed_at : run.since,
                 .started_at = run.started_at,
                 .until = run.finished_at.value_or(has_pod(run.phase) ? moment : run.since),
                 .has_ended = !has_pod(run.phase) || record.used,
                 .held = record.resources,
                 .card_memory = record.gpu_memory};
  if (run.started_at) {
    pod.placed_at = std::min(pod.placed_at, *run.started_at);
    if (record.used && run.pods.size() > 1) {
      const std::chrono::duration<double> longest = pod.until - *run.started_at;
      const std::chrono::duration<double> measured(record.used->seconds);
      pod.exited_at = *run.started_at + std::chrono::ceil<Duration>(std::min(measured, longest));
    }
  }
  // The one CPU that a pod counts for by default is no request.
  if (!request.cpus && !request.exclusive && pod.held.cpus == whole(1)) pod.held.cpus = {};
  pod.limits.cpus = request.most_cpus().value_or(Milli{});
  pod.limits.memory = request.most_memory().value_or(Bytes{});
  pod.card_share = card_share_of(record);
  return pod;
}

class Finder {
 public:
  Finder(const Call& call, Selection chosen)
      : call_(call), workload_(call.subject.workload), chosen_(std::move(chosen)) {}

  /// Returns whether all were read.
  Result<bool> add_pods(Charted& charted) {
    store::AttemptRange range{.first_position = chosen_.position.value_or(0),
                              .last_position = chosen_.position.value_or(INT64_MAX),
                              .superseded_too = true,
                              .limit = attempts_at_once};
    while (charted.pods.size() < most_pods) {
      const auto runs = TRY(call_.services.store.read([&](store::Database& database) {
        return store::list_attempts(database, workload_.id, range);
      }));
      for (const Run& run : runs) {
        if (latest_attempt(run) == run.attempt) TRY(add(run, charted));
      }
      if (std::ssize(runs) < attempts_at_once) return true;
      range.first_position = runs.back().position;
      range.first_attempt = runs.back().attempt + 1;
    }
    return false;
  }

  /// By rank.
  Result<const std::vector<Member>*> members(int revision) {
    if (!members_.contains(revision)) {
      members_[revision] = members_of(TRY(call_.services.store.read([&](store::Database& database) {
        return store::load_spec(database, workload_.id, revision);
      })));
    }
    return &members_[revision];
  }

  const TimePoint moment = now();

 private:
  Result<> add(const Run& run, Charted& charted) {
    const auto& all = *TRY(members(run.revision > 0 ? run.revision : workload_.revision));
    for (std::size_t rank = 0; rank < run.pods.size(); ++rank) {
      if (!has(chosen_, run, rank)) continue;
      const Member& member = all[std::min(rank, all.size() - 1)];
      ChartedPod pod = chart_of(run, run.pods[rank], member.resources, moment);
      pod.name = pod_name(workload_, run, rank);
      charted.has_gpus |= pod.held.gpus.count > 0;
      charted.pods[{workload_.id, run.position, run.attempt, static_cast<int>(rank)}] =
          std::move(pod);
    }
    return {};
  }

  const Call& call_;
  const Workload& workload_;
  Selection chosen_;
  std::map<int, std::vector<Member>> members_;
};

telemetry::Period life_of(const Charted& charted, const Workload& workload, TimePoint moment) {
  const TimePoint end = charted.has_ended ? workload.finished_at.value_or(workload.since) : moment;
  // A service also lives while it has no replica.
  if (charted.pods.empty() || (charted.is_inference && charted.is_whole)) {
    return {workload.created_at, std::max(end, workload.created_at)};
  }
  telemetry::Period life{TimePoint::max(),
                         charted.is_whole && !charted.has_ended ? moment : TimePoint::min()};
  for (const auto& [source, pod] : charted.pods) {
    life = {std::min(life.from, pod.placed_at), std::max({life.until, pod.placed_at, pod.until})};
  }
  return life;
}

}  // namespace

double card_share_of(const Placement& pod) {
  const auto cards = static_cast<double>(pod.gpus.size());
  return cards > 0 ? static_cast<double>(pod.resources.gpus.count) / 1000 / cards : 1;
}

Result<Charted> find_charted(const Call& call, const std::string& element,
                             std::vector<std::string>& warnings) {
  const Workload& workload = call.subject.workload;
  const Selection chosen = TRY(select(call.subject, element));
  Charted charted{.interval = call.services.control.config()->metrics.interval,
                  .is_whole = element == "workload" && !chosen.position,
                  .is_inference = has_replicas(workload),
                  .is_external = workload.external,
                  .has_ended = has_ended(workload.phase) || workload.deleted_at,
                  .store_problem = call.services.series.problem()};
  Finder finder(call, chosen);
  if (!TRY(finder.add_pods(charted))) {
    warnings.push_back(formatted("only its first {} pods are counted; ask for one run as {}_INDEX",
                                 charted.pods.size(), workload.id));
  }
  if (charted.pods.empty()) {
    if (chosen.pod) return no_element(call.subject, element, "`drover pods` shows their names");
    std::vector<std::string> roles;
    for (const Member& member : *TRY(finder.members(workload.revision))) {
      if (!member.role.empty() && member.index == 0) roles.push_back(member.role);
      if (chosen.role.value_or(member.role) != member.role) continue;
      charted.has_gpus |= member.resources.slice().cards > 0;
    }
    if (chosen.role && std::ranges::count(roles, *chosen.role) == 0) {
      return no_element(call.subject, element, roles.empty() ? "" : suggest(*chosen.role, roles));
    }
  }
  charted.life = life_of(charted, workload, finder.moment);
  // Without notes there are still charts of what it holds.
  const auto notes = call.services.series.notes(workload.id);
  if (!notes) {
    charted.store_problem = notes.error().message;
    return charted;
  }
  for (const auto& [source, by_topic] : *notes) {
    const auto pod = charted.pods.find(source);
    if (pod != charted.pods.end()) pod->second.notes = {by_topic.begin(), by_topic.end()};
  }
  return charted;
}

}  // namespace drover::api
