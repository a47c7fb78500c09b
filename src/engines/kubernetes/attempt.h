#pragma once

#include "engines/gang.h"
#include "engines/kubernetes/desk.h"
#include "engines/kubernetes/errands.h"

namespace drover::engines::kubernetes {

/// One attempt, from the making of its objects to its exit. Its commands only note what is wanted.
/// `review` compares that with the mirror, tells what it finds, and sets off the next errand.
class Attempt : public std::enable_shared_from_this<Attempt> {
 public:
  /// One that is about to be started, or with `is_recovered` one that an earlier server had.
  Attempt(Desk& desk, KnownPod known, bool is_recovered);
  ~Attempt();

  void start(PodRequest request);
  void proceed() { is_cleared_ = true; }
  void stop() { known_.stopping = true; }
  void withdraw() { known_.withdrawing = true; }
  void signal(int number, SignalTarget to);

  /// It does nothing more.
  void abandon();

  void review();
  void review_soon();
  [[nodiscard]] bool is_due() const { return due_ <= Clock::now(); }

  /// Whether an errand may still be making its objects.
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  [[nodiscard]] const std::string& key() const { return known_.key; }
  [[nodiscard]] const std::string& name_space() const { return notes_.namespace_; }

  /// The pod of that rank, if its main container runs.
  [[nodiscard]] std::optional<PodName> running_pod(std::size_t rank) const;

 private:
  enum class Step : std::uint8_t { unasked, unmade, unread, made, ended };

  /// What is known of a rank besides its notes.
  struct Rank {
    SeenPod pod;
    Events events;  ///< Good only during a review.
    std::optional<Force> stopped_by;
    bool has_seen_node = false;
    std::optional<TimePoint> node_heard_at;  ///< If it is silent, or was until just now.
    Clock::time_point node_silent_at;
    bool is_lost = false;
    bool is_released = false;
    std::set<std::string> followed;  ///< The containers whose logs are.
    std::optional<int> logs_awaited;
    std::int64_t lost_output = 0;
    PodNews news;
    std::shared_ptr<net::StopSignal> listener;
    std::string listens_to;  ///< A container.
    Clock::time_point listen_at;
    bool is_unheard = false;  ///< It has been said that there is no room for its stream.
    TimePoint sampled_until;
    std::optional<Consumption> used;             ///< Until then.
    std::shared_ptr<net::StopSignal> collector;  ///< While it is fetched from, or dismissed.
    bool is_dismissed = false;
  };

  // attempt.cc
  void take_next_step();
  void send(std::function<Result<>()> errand, std::function<void(const Result<>&)> then,
            std::shared_ptr<net::StopSignal> long_lasting = nullptr);
  [[nodiscard]] bool may_send() const { return !is_busy_ && retry_at_ <= Clock::now(); }
  [[nodiscard]] std::function<void(std::function<void(Attempt&)>)> way_back();
  bool save();
  void tell(Observation seen);
  void tell_events();
  void give_up(Reason reason, std::string message);
  [[nodiscard]] PoolConfig pool() const;
  [[nodiscard]] bool is_shared() const { return plan_.pods.at(0).placement.node.empty(); }

  // attempt_start.cc
  void make();
  void read();
  void take_plan(AttemptPlan plan);
  void take_lost_plan();
  void gather();
  [[nodiscard]] std::vector<SeatedPod> pods_to_seat(bool are_gated) const;
  void watch_owners();
  bool is_final(const Error& error);
  [[nodiscard]] bool has_timed_out() const;
  void tell_wait(std::string message, Reason reason = Reason::EngineQueue);

  // attempt_release.cc
  void release();
  void keep_barrier();
  void watch_start();

  // attempt_pods.cc
  void follow();
  void look_at(std::size_t rank);
  void judge(std::size_t rank);
  void judge_node(std::size_t rank);
  void upset(Upset cause);
  [[nodiscard]] Observation standing_of(std::size_t rank) const;
  [[nodiscard]] std::optional<TimePoint> started_at() const;
  [[nodiscard]] bool is_any_cut_short() const;
  Observation sum_up();
  void tell_standing(Observation whole);
  [[nodiscard]] std::vector<Placement> room() const;

  // attempt_end.cc
  void watch_time_limit();
  void stop_pods();
  bool has_settled();
  void conclude(Observation exit);
  [[nodiscard]] bool restarts_by_itself() const;
  void begin_next_instance();

  // attempt_streams.cc
  [[nodiscard]] LogSource log_of(std::size_t rank, const std::string& container) const;
  void follow_logs(std::size_t rank);
  bool finish_logs(std::size_t rank, bool of_main_only);

  // attempt_news.cc
  [[nodiscard]] bool is_sampled() const { return plan_.sampling > 0s; }
  [[nodiscard]] bool may_have_news(std::size_t rank) const;
  [[nodiscard]] std::string_view source_of_news(std::size_t rank) const;
  void listen(std::size_t rank);
  void open_stream(std::size_t rank);
  void hear(std::size_t rank, PodNews news);
  void stop_listening();

  // attempt_outputs.cc
  [[nodiscard]] std::string outputs_directory() const;
  void collect_outputs(std::size_t rank);
  void note_fetch(std::size_t rank, const Result<std::string>& omission);
  void dismiss_pod(std::size_t rank, const PodName& pod);
  [[nodiscard]] std::string warning_of_outputs(std::size_t rank) const;

  Desk& desk_;
  KnownPod known_;
  const std::string name_;
  Step step_ = Step::unasked;
  std::shared_ptr<const PodRequest> request_;  ///< Until its objects are made.
  AttemptPlan plan_;
  AttemptNotes notes_;
  std::string saved_;  ///< The notes as they are on disk.
  std::vector<Rank> ranks_;
  std::string last_report_;

  bool is_cleared_ = false;
  bool is_busy_ = false;
  bool is_review_posted_ = false;
  bool is_calm_ = false;  ///< Only a change in the mirror or its time limit can call for anything.
  bool has_lost_owner_ = false;
  std::optional<Clock::time_point> deployment_removed_at_;
  std::shared_ptr<net::StopSignal> barrier_;
  bool has_passed_barrier_ = false;
  int refusals_ = 0;
  std::string errand_trouble_;

  TimePoint heard_at_;  ///< Until when its pods are known to have been as they were last seen.
  Clock::time_point due_;
  Clock::time_point retry_at_;
  Clock::time_point confirm_at_;
  Clock::time_point owners_due_;
  Clock::time_point began_at_ = Clock::now();
  Clock::time_point waiting_since_ = Clock::now();  ///< For its pods to be up.
  std::optional<Clock::time_point> refused_since_;
  std::optional<Clock::time_point> stopping_since_;
};

}  // namespace drover::engines::kubernetes
