#pragma once

#include "scheduler/accounts.h"
#include "scheduler/holder.h"
#include "scheduler/queues.h"
#include "scheduler/users.h"

namespace drover::scheduler {

/// All that the scheduler knows, with its counts and indexes kept in step. It decides nothing.
class World {
 public:
  void set_time(TimePoint now) { now_ = now; }

  // These three withdraw all promises.
  void configure(const Config& config, const Organization& organization);
  void set_nodes(std::vector<Node> nodes);
  /// Whether any queue has opened or closed.
  bool follow_clock();

  /// For the same hardware. It withdraws only the promises that can no longer be kept.
  void refresh_nodes(std::vector<Node> nodes);

  void remember(const Habit& habit);
  std::vector<Habit> take_changed_habits() { return users_.take_changed_habits(fading()); }

  /// Whether that changed anything.
  bool set_demand(const Job& job, std::int64_t count);

  Ticket occupy(const Job& job, std::vector<Placement> pods, TimePoint started);

  /// Gives the first run in a line its room: tentatively, or as a promise if it awaits others.
  Ticket admit(std::size_t line, std::size_t pool, const std::vector<Slot>& slots,
               std::vector<Ticket> awaited);
  void confirm(Ticket ticket);
  void keep_promise(Ticket ticket);

  /// Puts a run that is tentative or promised back in its line.
  void withdraw(Ticket ticket);

  void mark_leaving(Ticket ticket, std::optional<std::int64_t> evicted_for);
  void mark_checkpoint(Ticket ticket, TimePoint at);
  void reseat(Ticket ticket, std::vector<Placement> pods, TimePoint started);
  void release(Ticket ticket, std::optional<Duration> finished_after);

  void set_next(std::int64_t job, bool is_next) { backlog_.set_next(job, is_next); }
  void divide_shares() { accounts_.divide(cluster_, fading()); }
  void note_served(std::size_t project) { accounts_.project(project).last_served = now_; }

  [[nodiscard]] TimePoint now() const { return now_; }
  [[nodiscard]] Fading fading() const { return {now_, config_.scheduling.half_life}; }
  [[nodiscard]] bool is_easy() const { return config_.scheduling.policy == Policy::easy; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Accounts& accounts() const { return accounts_; }
  [[nodiscard]] const Caps& caps() const { return caps_; }
  [[nodiscard]] const Queues& queues() const { return queues_; }
  [[nodiscard]] const Users& users() const { return users_; }
  [[nodiscard]] const Backlog& backlog() const { return backlog_; }
  [[nodiscard]] const Slab<Holder>& holders() const { return holders_; }

  /// By job.
  [[nodiscard]] const std::multimap<std::int64_t, Ticket>& promises() const { return promises_; }
  [[nodiscard]] const std::set<Ticket>& leaving() const { return leaving_; }

  /// A project's preemptible runs that are running, the lowest priority first.
  [[nodiscard]] const std::vector<Ticket>& preemptible_of(std::size_t project) const {
    return preemptible_[project];
  }

  [[nodiscard]] const Request& request_of(const Line& line) const {
    return backlog_.request(line.shape);
  }

  /// By when a run of the line would have ended, if it started then.
  [[nodiscard]] TimePoint end_of(const Traits& traits, TimePoint start) const {
    return queues_[traits.queue].end_of(start, traits.limit, traits.preemptible);
  }

  /// By its user's history; `never` if nothing tells.
  [[nodiscard]] TimePoint expected_end(const Holder& holder) const;

 private:
  enum class Extent : bool { room, everything };

  void rebuild(std::vector<Node> nodes, Extent extent);
  [[nodiscard]] bool is_spoilt(Ticket promise, const Cluster& earlier) const;
  void withdraw_promises_to(std::int64_t job, std::int64_t kept);
  Traits traits_of(const Job& job);
  Charges charges_for(const Traits& traits, std::optional<std::size_t> pool, const Amount& amount,
                      const Licenses& licenses);
  void set_options(Line& line);
  [[nodiscard]] Duration patience_for(const Line& line) const;
  void count_want(const Line& line, std::int64_t runs);
  void set_runs(std::int64_t job, std::int64_t runs);
  void forget_if_done(std::int64_t job);
  void remove(Ticket ticket);
  void attach(Ticket ticket);
  void detach(Ticket ticket);
  void meter(Holder& holder, int sign);

  TimePoint now_;
  Config config_;
  Organization organization_;
  Cluster cluster_;
  Accounts accounts_;
  Caps caps_;
  Queues queues_;
  Users users_;
  Backlog backlog_;
  Slab<Holder> holders_;
  std::multimap<std::int64_t, Ticket> promises_;
  std::set<Ticket> leaving_;
  std::vector<std::vector<Ticket>> preemptible_;
};

}  // namespace drover::scheduler
