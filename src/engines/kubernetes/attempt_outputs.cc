// How an Attempt fetches the outputs of a pod that has no volume, and tells of any that it lacks.

#include <poll.h>

#include <utility>

#include "engines/kubernetes/attempt.h"
#include "engines/kubernetes/pod_outputs.h"
#include "os/file.h"

namespace drover::engines::kubernetes {
namespace {

constexpr int pause_after_failure_ms = 1000;

Result<std::string> fetch_from(const kube::Client& client, const PodName& pod,
                               const std::string& directory, Bytes limit,
                               const net::StopSignal& stop) {
  Result<Fd> stream = start_part(client, pod, main_container, protocol::kubernetes::part::files);
  if (!stream) return fail(ErrorCode::Unavailable, stream.error().message);
  PodLink link(std::move(*stream), largest_answer_of_outputs, &stop);
  return fetch_outputs(link, directory, limit);
}

void rest(const net::StopSignal& stop) {
  pollfd watched{stop.descriptor(), POLLIN, 0};
  ::poll(&watched, 1, pause_after_failure_ms);
}

}  // namespace

std::string Attempt::outputs_directory() const {
  return Home::run_in(desk_.home.outputs_of(plan_.uuid), plan_.index);
}

/// The pod is dismissed only once the notes say so, or a later server would take its outputs for
/// lost.
void Attempt::collect_outputs(std::size_t rank) {
  Rank& own = ranks_[rank];
  const std::optional<PodName> pod = running_pod(rank);
  if (own.collector && (!pod || own.is_lost)) own.collector->raise();
  if (!plan_.pods[rank].outputs_timeout || !own.news.offered_at || !pod) return;
  if (own.collector || own.is_dismissed || own.is_lost) return;
  std::optional<Collection>& collection = notes_.seats[rank].collection;
  if (!collection) collection = {.offered_at = *own.news.offered_at};
  save();
  own.collector = std::make_shared<net::StopSignal>();
  if (collection->is_over) return dismiss_pod(rank, *pod);
  desk_.workers.run_apart(own.collector, [rank, pod = *pod, stop = own.collector,
                                          client = desk_.client(), directory = outputs_directory(),
                                          limit = pool().outputs_size, back = way_back()] {
    Result<std::string> omission = fetch_from(*client, pod, directory, limit, *stop);
    if (!omission && omission.error().code == ErrorCode::Unavailable) rest(*stop);
    back([rank, omission = std::move(omission)](Attempt& self) {
      self.note_fetch(rank, omission);
      self.review();
    });
  });
}

void Attempt::note_fetch(std::size_t rank, const Result<std::string>& omission) {
  ranks_.at(rank).collector.reset();
  std::optional<Collection>& collection = notes_.seats.at(rank).collection;
  if (!collection) return;
  collection->is_over = omission || omission.error().code != ErrorCode::Unavailable;
  collection->has_fetched = omission.has_value();
  collection->trouble = omission ? *omission : omission.error().message;
}

void Attempt::dismiss_pod(std::size_t rank, const PodName& pod) {
  const auto& stop = ranks_[rank].collector;
  desk_.workers.run_apart(stop, [rank, pod, stop, client = desk_.client(), back = way_back()] {
    const bool is_dismissed = dismiss(*client, pod, *stop).has_value();
    if (!is_dismissed) rest(*stop);
    back([rank, is_dismissed](Attempt& self) {
      self.ranks_.at(rank).collector.reset();
      self.ranks_.at(rank).is_dismissed = is_dismissed;
      self.review();
    });
  });
}

/// Empty if there is nothing to say. For a pod that has ended.
std::string Attempt::warning_of_outputs(std::size_t rank) const {
  const std::optional<Duration> timeout = plan_.pods[rank].outputs_timeout;
  const SeatedPod& seat = notes_.seats[rank];
  const PodEnding ending = seat.ending.value_or(PodEnding{});
  const Collection collection = seat.collection.value_or(Collection{});
  const bool has_run = seat.has_main_run || ending.exit_code;
  if (!timeout || !has_run || ending.reason == Reason::LaunchFailure) return "";
  if (collection.has_fetched) {
    return collection.trouble.empty() ? "" : "some outputs were not kept: " + collection.trouble;
  }
  std::string why = collection.trouble;
  if (!collection.is_over) {
    // Only a runner that lived to its end has left results.
    why = ending.results && ending.reason != Reason::Cancelled
              ? formatted("the server did not fetch them within the pool's outputsTimeout of {}",
                          format_duration(*timeout))
              : "its pod ended before the server had fetched them";
    if (!collection.trouble.empty()) why += formatted(" ({})", collection.trouble);
  }
  return formatted("its outputs were lost: {}{}", why,
                   os::exists(outputs_directory()) ? "; its files are an earlier attempt's" : "");
}

}  // namespace drover::engines::kubernetes
