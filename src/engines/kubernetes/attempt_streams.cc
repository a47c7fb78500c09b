// What flows between an Attempt and its containers: logs and signals.

#include <unistd.h>

#include "engines/kubernetes/attempt.h"

namespace drover::engines::kubernetes {

LogSource Attempt::log_of(std::size_t rank, const std::string& container) const {
  const SeatedPod& seat = notes_.seats[rank];
  LogSource source{.container = {name_space(), seat.name, container},
                   .pod_uid = seat.uid,
                   .restarts = notes_.container_restarts,
                   .cap = plan_.log_cap};
  // A replica's other containers outlive the instances of its main one.
  const bool is_main = container == main_container;
  const int restarts = is_main ? notes_.restarts : notes_.restarts_when_seated;
  source.path = desk_.home.log_of(plan_.uuid, plan_.position, plan_.attempt + restarts, rank);
  source.awaits_reader = is_main && plan_.pods[rank].has_runner;
  if (is_main) return source;
  source.path = Home::log_of_container(source.path, container);
  const auto& pods = desk_.mirror.of(name_).pods;
  const SeenContainer* seen =
      pods.contains(seat.uid) ? pods.at(seat.uid).container(container) : nullptr;
  source.restarts = seen == nullptr ? 0 : seen->restarts;
  return source;
}

void Attempt::follow_logs(std::size_t rank) {
  const auto& pods = desk_.mirror.of(name_).pods;
  const auto whole = pods.find(notes_.seats[rank].uid);
  if (whole == pods.end() || whole->second.is_gone || ranks_[rank].logs_awaited) return;
  for (const std::string& name : plan_.pods[rank].containers) {
    const bool is_main = name == main_container;
    const SeenContainer* seen = (is_main ? ranks_[rank].pod : whole->second).container(name);
    if (seen == nullptr || !seen->started_at()) continue;
    const LogSource source = log_of(rank, name);
    if (!ranks_[rank].followed.insert(formatted("{} {}", name, source.restarts)).second) continue;
    desk_.logs.follow(source);
    if (is_main || notes_.restarts == notes_.restarts_when_seated) continue;
    const std::string latest =
        Home::log_of_container(log_of(rank, std::string(main_container)).path, name);
    [[maybe_unused]] const int linked = ::link(source.path.c_str(), latest.c_str());
  }
}

/// Says whether they are on disk.
bool Attempt::finish_logs(std::size_t rank, bool of_main_only) {
  Rank& own = ranks_[rank];
  if (own.logs_awaited) return own.logs_awaited == 0;
  int awaited = 0;
  for (const std::string& name : plan_.pods[rank].containers) {
    const SeenContainer* seen = own.pod.container(name);
    const bool has_begun = seen != nullptr
                               ? seen->started_at() || seen->previous ||
                                     (name == main_container && !own.followed.empty())
                               : notes_.seats[rank].started_at || notes_.container_restarts > 0;
    if (!has_begun || (of_main_only && name != main_container)) continue;
    ++awaited;
    desk_.logs.finish(log_of(rank, name), !own.is_lost,
                      [rank, back = way_back()](std::int64_t missing) {
                        back([rank, missing](Attempt& self) {
                          Rank& finished = self.ranks_.at(rank);
                          finished.lost_output += missing;
                          finished.logs_awaited = finished.logs_awaited.value_or(1) - 1;
                          self.review();
                        });
                      });
  }
  own.logs_awaited = awaited;
  return awaited == 0;
}

void Attempt::signal(int number, SignalTarget to) {
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    const std::optional<PodName> pod = running_pod(rank);
    if (!pod) continue;
    desk_.workers.run([number, to, pod = *pod, client = desk_.client(), back = way_back()] {
      const Result<> sent = send_signal(client, pod, number, to);
      if (sent) return;
      back([message = formatted("Pod {} was not signalled: {}", pod.name, sent.error().message)](
               Attempt& self) {
        self.desk_.report({.kind = Observation::Kind::event,
                           .key = self.key(),
                           .message = message,
                           .restarts = self.notes_.restarts,
                           .event = "NotSignalled",
                           .is_warning = true});
      });
    });
  }
}

}  // namespace drover::engines::kubernetes
