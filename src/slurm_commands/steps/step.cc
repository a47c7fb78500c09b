#include "slurm_commands/steps/step.h"

#include <sys/wait.h>

#include <algorithm>

#include "base/text.h"
#include "os/file.h"

namespace drover::slurm_commands::steps {
namespace {

/// Nothing tells a process that it has come to the foreground.
constexpr Duration foreground_check = 250ms;
constexpr Duration longest_wait = 1h;

}  // namespace

Step::Step(const Settings& settings, const Plan& plan, Streams streams, Job& job,
           os::HeldSignals& signals)
    : settings_(settings),
      plan_(plan),
      streams_(std::move(streams)),
      job_(job),
      signals_(signals),
      states_(plan.layout.node_of_task.size()),
      router_(plan.layout) {}

Result<StepOutcome> Step::run() {
  nodes_.reserve(plan_.launches.size());
  for (const Holding& node : plan_.layout.nodes) {
    nodes_.push_back({TRY(job_.open(node.node, supervisor_mode))});
  }
  for (std::size_t at = 0; at < nodes_.size(); ++at) {
    const Launch& launch = plan_.launches[at];
    nodes_[at].link->send(frame::launch, to_json(launch));
    nodes_[at].wants_input = std::ranges::count(launch.tasks, "", &TaskPlan::input) > 0;
  }
  if (settings_.given.has("pty")) raw_mode_.emplace();
  if (settings_.time_limit) schedule(Due::time_limit, *settings_.time_limit);

  while (has_live_nodes()) turn();
  const int status = forced_status_.value_or(states_.worst());
  if (WIFSIGNALED(status) && !has_announced_abort_) inform("Force Terminated StepId=" + plan_.step);
  std::erase_if(due_, [](const auto& due) { return due.first != Due::discard; });
  while (streams_.unwritten() > 0) turn();
  return StepOutcome{forced_status_.value_or(status), cause_, is_stopping_, fatal_status_};
}

bool Step::has_live_nodes() const {
  return std::ranges::any_of(nodes_, &Node::is_live);
}

bool Step::wants_input() const {
  const auto wants = [](const Node& node) { return node.is_live && node.wants_input; };
  const auto owes = [](const Node& node) { return node.is_live && node.owes_receipt; };
  return !input_ended_ && std::ranges::any_of(nodes_, wants) && std::ranges::none_of(nodes_, owes);
}

void Step::turn() {
  hear_keeper();
  const bool reads_nodes = streams_.unwritten() < most_waiting;
  const bool reads_input = wants_input() && streams_.may_read();
  std::vector<pollfd> watched{{reads_input ? streams_.input() : -1, POLLIN, 0},
                              {signals_.fd(), POLLIN, 0},
                              streams_.watched_output(),
                              job_.keeper().watched()};
  for (const Node& node : nodes_) watched.push_back(node.link->watched(reads_nodes));
  Duration wait = wants_input() && !reads_input ? foreground_check : longest_wait;
  for (const auto& [what, when] : due_) {
    wait = std::clamp(std::chrono::ceil<Duration>(when - Clock::now()), 0ms, wait);
  }
  ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));

  if (watched[0].revents != 0 && streams_.may_read()) read_input();
  job_.keeper().exchange();
  hear_keeper();
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    nodes_[node].link->exchange(reads_nodes);
    hear(node);
  }
  while (const auto signal = signals_.take()) on_signal(*signal);
  const auto is_due = [](const auto& due) { return due.second <= Clock::now(); };
  if (const auto due = std::ranges::find_if(due_, is_due); due != due_.end()) {
    on_due(due_.extract(due).key());
  }
  if (const Result<> flushed = streams_.flush(); !flushed) {
    if (flushed.error().message.empty()) return signal_tasks(SIGPIPE);
    say("error: " + flushed.error().message);
    forced_status_ = W_EXITCODE(1, 0);
    terminate();
  }
}

void Step::read_input() {
  std::array<char, 32U << 10U> buffer;
  const auto bytes = os::read_some(streams_.input(), buffer);
  if (!bytes) return;
  input_ended_ = bytes->empty();
  for (Node& node : nodes_) {
    if (!node.wants_input) continue;
    node.link->send(frame::input, *bytes);
    node.owes_receipt = true;
  }
}

/// The step goes on without its keeper, if that is lost.
void Step::hear_keeper() {
  while (const auto news = job_.keeper().next()) {
    if (news->channel == frame::stopping) on_stopping();
    if (news->channel == frame::order) on_order(from_own_json<int>(news->payload).value_or(0));
  }
}

void Step::hear(std::size_t node) {
  Link& link = *nodes_[node].link;
  while (auto news = link.next()) {
    const Result<> obeyed = obey(node, std::move(*news));
    if (obeyed) continue;
    say(formatted("error: {}: {}", plan_.layout.nodes[node].node, obeyed.error().message));
    if (!obeyed.error().hint.empty()) say("hint: " + obeyed.error().hint);
    states_.note({states_.running_among(plan_.layout.tasks_on(node)), W_EXITCODE(1, 0)});
    forced_status_ = W_EXITCODE(1, 0);
    terminate();
  }
  if (link.has_ended() && std::exchange(nodes_[node].is_live, false)) on_node_gone(node);
}

Result<> Step::obey(std::size_t node, Frame news) {
  switch (news.channel) {
    case frame::output:
    case frame::error_output: streams_.write(news.channel, std::move(news.payload)); break;
    case frame::input_taken:
      nodes_[node].owes_receipt = false;
      nodes_[node].wants_input = TRY(from_own_json<bool>(news.payload));
      break;
    case frame::ending: on_ending(node, TRY(from_own_json<Ending>(news.payload))); break;
    case frame::stopping: on_stopping(); break;
    case frame::refusal: return fail(read_refusal(news.payload));
    case frame::abort: on_mpi_abort(TRY(from_own_json<PmixMessage>(news.payload))); break;
    case frame::fence:
    case frame::fetch:
    case frame::answer: {
      PmixMessage message = TRY(from_own_json<PmixMessage>(news.payload));
      for (const auto& [to, delivery] : router_.route(node, news.channel, std::move(message))) {
        nodes_[to].link->send(delivery.channel, delivery.payload);
      }
      break;
    }
    default: break;
  }
  return {};
}

void Step::tell_all(char channel, std::string_view payload) {
  for (const Node& node : nodes_) node.link->send(channel, payload);
}

void Step::signal_tasks(int number) {
  tell_all(frame::signal, std::to_string(number));
}

void Step::say(std::string_view text) {
  const bool is_raw = raw_mode_ && ::isatty(STDERR_FILENO) != 0;
  streams_.say(formatted("srun: {}{}", printable(text), is_raw ? "\r\n" : "\n"));
}

void Step::inform(std::string_view text) {
  if (!settings_.given.has("quiet")) say(text);
}

void Step::schedule(Due what, Duration delay) {
  due_.try_emplace(what, Clock::now() + delay);
}

}  // namespace drover::slurm_commands::steps
