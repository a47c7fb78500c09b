#include "runner/containers/supervised.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"
#include "base/unix_socket.h"
#include "os/file.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/containers/pull_failure.h"
#include "runner/pod_child.h"
#include "runner/quoting.h"
#include "runner/session_leader.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

/// How long what a command left in the background has to finish by itself, as on the host.
constexpr Duration linger_time = 1s;

/// For a container to go once it has been told to, and for the runtime to clear up after it.
constexpr Duration leaving_time = 30s;
constexpr std::size_t most_words = 8U << 10U;

/// An entry that is only a name takes that variable away.
void change(std::vector<std::string>& environment, const std::string& entry) {
  if (entry.find('=') != std::string::npos) return environment.push_back(entry);
  const std::string start = entry + '=';
  std::erase_if(environment, [&](const std::string& old) { return old.starts_with(start); });
}

News killed_by(int signal) {
  return {.has_ended = true, .exit_code = 128 + signal, .signal = signal};
}

News not_started(std::string why) {
  return {.has_ended = true, .exit_code = ExecFailure{}.exit_code, .failure = std::move(why)};
}

}  // namespace

Supervised::Supervised(const protocol::Launch& launch, const protocol::Container& container,
                       Runtime& runtime, std::vector<Fd> streams)
    : launch_(launch), container_(container), streams_(std::move(streams)) {
  const Result<> started = start(runtime);
  if (started) return;
  const Error& error = started.error();
  listener_.reset();
  ending_ = not_started(one_line(error));
}

Result<> Supervised::make_plan(Runtime& runtime) {
  const bool is_main = &container_ == &launch_.setup->containers.list.front();
  plan_ = {.program = {container_.arguments, container_.text, launch_.environment},
           .idles = container_.idles,
           .stays_after_failure = launch_.debug_time && !container_.is_init,
           .pid_variable = launch_.pid_variable,
           .work_dir = launch_.work_dir,
           .umask = launch_.umask,
           .input_file = is_main ? launch_.redirections.input : ""};
  if (container_.starts_in_image || !container_.start_in.empty()) {
    plan_.work_dir = container_.start_in;
  }
  if (is_main && has_post_process(launch_)) plan_.post_process = launch_.run->post_process;
  Program& program = plan_.program;
  for (const auto& more : {container_.environment, runtime.gpu_variables()}) {
    for (const std::string& entry : more) change(program.environment, entry);
  }
  if (!value_in(program.environment, "HOME")) {
    plan_.spare_home = formatted("{}{}", launch_.setup->own_dir, protocol::container_home);
  }
  if (plan_.idles || !program.arguments.empty() || !program.text.empty()) return {};
  program.arguments = TRY(runtime.entry_point(container_));
  if (!program.arguments.empty()) return {};
  return fail(ErrorCode::Invalid,
              formatted("the image {} has no command of its own", quote(container_.image)),
              "give it one");
}

Result<> Supervised::start(Runtime& runtime) {
  TRY(make_plan(runtime));
  const protocol::Setup& setup = *launch_.setup;
  Invocation invocation =
      TRY(runtime.invocation(container_, {setup.runner_path, std::string(inside_option),
                                          setup.private_dir, container_.name}));
  listener_ = TRY(listen_unix(lifeline_path(setup.private_dir, container_.name)));
  os::set_nonblocking(listener_.get());

  os::Pipe output = TRY(os::make_pipe());
  LeaderCall call{std::move(invocation.arguments), std::move(invocation.environment)};
  call.streams.push_back(TRY(os::open_file("/dev/null", O_RDONLY)));
  call.streams.emplace_back(::fcntl(output.write.get(), F_DUPFD_CLOEXEC, 3));
  call.streams.push_back(std::move(output.write));
  client_output_ = std::move(output.read);
  os::set_nonblocking(client_output_.get());
  Leader client = TRY(start_leader(std::move(call)));
  client_ = client.pid;
  words_ = std::move(client.failure);
  return {};
}

void Supervised::add_watched(std::vector<pollfd>& watched) const {
  for (const Fd* source : {&listener_, &lifeline_, &client_output_}) {
    if (*source) watched.push_back({source->get(), POLLIN, 0});
  }
}

bool Supervised::is_kept() const {
  return ending_ && ending_->exit_code != 0 && plan_.stays_after_failure && lifeline_ &&
         !was_stopped_ && !was_cut_;
}

void Supervised::advance() {
  int status = 0;
  const bool has_client_ended = client_ != 0 && ::waitpid(client_, &status, WNOHANG) == client_;
  read_words();
  accept();
  read_news();
  if (has_client_ended) on_client_end(status);
  if (deadline_ && Clock::now() >= *deadline_) on_deadline();
  if (!is_gone()) return;
  deadline_.reset();
  if (ending_) return;
  const std::string gist = gist_of(words_);
  ending_ = not_started(
      gist.empty() ? formatted("the container runtime exited with code {}, and said nothing",
                               client_exit_code_.value_or(0))
                   : "the container runtime failed: " + gist);
}

void Supervised::read_words() {
  std::array<char, 64U << 10U> buffer;
  const auto bytes = client_output_ ? os::read_some(client_output_.get(), buffer) : std::nullopt;
  if (!bytes) return;
  if (bytes->empty()) client_output_.reset();
  words_ += *bytes;
  if (words_.size() > most_words) words_.erase(0, words_.size() - most_words);
}

void Supervised::accept() {
  if (!listener_) return;
  lifeline_.reset(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!lifeline_) return;
  listener_.reset();
  was_made_ = true;
  send_message(lifeline_.get(), plan_, std::move(streams_));
}

void Supervised::read_news() {
  while (lifeline_ && has_message(lifeline_.get())) {
    std::optional<News> news = receive_message<News>(lifeline_.get());
    if (!news) {
      lifeline_.reset();
      if (!ending_) ending_ = killed_by(SIGKILL);
      deadline_ = Clock::now() + leaving_time;
    } else if (!news->has_ended) {
      has_started_ = true;
      is_in_post_process_ = news->is_post_process;
    } else if (!ending_) {
      ending_ = std::move(news);
      if (!deadline_ && !is_kept()) deadline_ = Clock::now() + linger_time;
    }
  }
}

void Supervised::on_client_end(int status) {
  client_ = 0;
  client_exit_code_ = os::exit_code_of(status);
  listener_.reset();
  // The container needs no client, and one that dies of Slurm's TERM must not cost it its grace.
  if (client_exit_code_ == 128 + SIGKILL) cut_lifeline();
}

void Supervised::on_deadline() {
  deadline_.reset();
  if (lifeline_ && !was_stopped_ && !was_cut_) return stop(false);
  if (lifeline_ && !was_cut_) return cut_lifeline();
  lifeline_.reset();
  if (!ending_) ending_ = killed_by(SIGKILL);
  if (client_ != 0) ::kill(client_, SIGKILL);
}

/// Only this end of it, so that the other end's closing tells when the container has gone.
void Supervised::cut_lifeline() {
  if (!lifeline_ || std::exchange(was_cut_, true)) return;
  ::shutdown(lifeline_.get(), SHUT_WR);
  deadline_ = Clock::now() + leaving_time;
}

void Supervised::signal(const SignalOrder& order) const {
  if (lifeline_) send_message(lifeline_.get(), order);
}

void Supervised::stop(bool may_be_echo) {
  if (std::exchange(was_stopped_, true) || was_cut_) return;
  if (lifeline_) {
    signal({.number = SIGTERM, .is_stop = true, .may_be_echo = may_be_echo});
    deadline_ = Clock::now() + launch_.grace_period;
  } else if (listener_) {
    // With nobody to connect to, the runner inside ends as soon as it starts.
    listener_.reset();
    ending_ = killed_by(SIGTERM);
    deadline_ = Clock::now() + std::min(launch_.grace_period, leaving_time);
  }
}

}  // namespace drover::runner::containers
