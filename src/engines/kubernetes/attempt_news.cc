// The streams on which an Attempt hears its runners' news and samples.

#include <algorithm>
#include <utility>

#include "engines/kubernetes/attempt.h"
#include "engines/pod_samples.h"

namespace drover::engines::kubernetes {
namespace {

constexpr Duration pause_before_listening = 3s;
constexpr Duration unmentioned_setup = 3s;

/// A runner keeps its samples meanwhile, so a short job has no stream and loses only its charts.
constexpr int intervals_before_stream = 2;
constexpr Duration longest_before_stream = 10s;

constexpr auto too_many_streams =
    "The server follows as many pods as its limit on open files allows. An administrator can raise "
    "that limit.";

protocol::Sample unheard_sample(Duration span) {
  using namespace protocol::topic;
  protocol::Sample sample{.at = now(), .span = span};
  for (const std::string_view topic : {cpu, memory, network, gpu, nvlink, profiling}) {
    sample.missing.emplace(topic, too_many_streams);
  }
  return sample;
}

}  // namespace

/// Checkpoints matter only for preemption, and a gang's are its first pod's.
bool Attempt::may_have_news(std::size_t rank) const {
  const auto first_worker = std::ranges::find(plan_.pods, PodDuty::works, &PlannedPod::duty);
  return plan_.pods[rank].has_later_news ||
         (plan_.preemptible && std::cmp_equal(first_worker - plan_.pods.begin(), rank));
}

/// A stream costs two threads and a connection, so it is kept only where something can come.
std::string_view Attempt::source_of_news(std::size_t rank) const {
  using namespace protocol::kubernetes;
  for (const std::string_view name : {setup_container, sources_container}) {
    const SeenContainer* setup = ranks_[rank].pod.container(name);
    if (setup == nullptr || !setup->running_since || !has_passed_barrier_) continue;
    if (now() - *setup->running_since > unmentioned_setup) return name;
  }
  return (may_have_news(rank) || is_sampled()) && running_pod(rank) ? main_container : "";
}

void Attempt::listen(std::size_t rank) {
  Rank& own = ranks_[rank];
  const std::string_view source = source_of_news(rank);
  const bool is_for_samples = source == main_container && !may_have_news(rank);
  if (source != own.listens_to) {
    if (own.listener) own.listener->raise();
    own.listener.reset();
    own.listens_to = source;
    own.listen_at = Clock::now();
    if (is_for_samples && plan_.pods[rank].has_runner) {
      own.listen_at += std::min(plan_.sampling * intervals_before_stream, longest_before_stream);
    }
    own.news.progress.message.clear();
  }
  if (source.empty() || own.listener || own.listen_at > Clock::now()) return;
  if (notes_.is_ending && !plan_.pods[rank].outputs_timeout) return;
  if (!is_for_samples || desk_.streams.use_count() <= desk_.most_streams) return open_stream(rank);
  if (!std::exchange(own.is_unheard, true)) {
    desk_.sample_sink({key(), notes_.restarts, rank, {unheard_sample(plan_.sampling)}});
  }
}

void Attempt::open_stream(std::size_t rank) {
  Rank& own = ranks_[rank];
  NewsSource source{{name_space(), own.pod.name}, own.listens_to};
  if (is_sampled() && own.listens_to == main_container) {
    source.samples = {.has_runner = plan_.pods[rank].has_runner,
                      .instance = notes_.container_restarts,
                      .after = own.sampled_until,
                      .pause = may_have_news(rank) ? Duration() : plan_.sampling};
  }
  own.listener = std::make_shared<net::StopSignal>();
  desk_.workers.run_apart(
      own.listener, [rank, source = std::move(source), stop = own.listener, place = desk_.streams,
                     client = desk_.client(), back = way_back()]() mutable {
        const auto pass_on = [&](PodNews news) {
          back([rank, stop, news = std::move(news)](Attempt& self) {
            if (!stop->raised()) self.hear(rank, news);
          });
        };
        (void)follow_news(client, source, pass_on, *stop);
        place.reset();
        back([rank, stop](Attempt& self) {
          if (stop->raised()) return;
          self.ranks_.at(rank).listener.reset();
          self.ranks_.at(rank).listen_at = Clock::now() + pause_before_listening;
          self.due_ = std::min(self.due_, Clock::now() + pause_before_listening);
        });
      });
}

void Attempt::hear(std::size_t rank, PodNews news) {
  Rank& own = ranks_.at(rank);
  if (auto used = std::exchange(news.used, {})) own.used = used;
  if (!news.samples.empty()) {
    own.sampled_until = news.samples.back().at;
    desk_.sample_sink({key(), notes_.restarts, rank, std::exchange(news.samples, {})});
  }
  const PodNews before = std::exchange(own.news, std::move(news));
  const std::optional<TimePoint>& mark = own.news.checkpoint_at;
  if (mark && mark != before.checkpoint_at && may_have_news(rank)) {
    desk_.report({.kind = Observation::Kind::checkpointed,
                  .key = key(),
                  .checkpoint_at = mark,
                  .restarts = notes_.restarts});
  }
  const bool has_offered = own.news.offered_at && !before.offered_at;
  if (has_offered || to_json(own.news.progress) != to_json(before.progress)) review_soon();
}

void Attempt::stop_listening() {
  if (barrier_) barrier_->raise();
  for (const Rank& rank : ranks_) {
    if (rank.listener) rank.listener->raise();
    if (rank.collector) rank.collector->raise();
  }
}

}  // namespace drover::engines::kubernetes
