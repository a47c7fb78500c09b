// How a Pod goes from its set-up to its end.

#include <sys/wait.h>

#include <csignal>

#include "base/text.h"
#include "os/process_tree.h"
#include "runner/child.h"
#include "runner/pod.h"
#include "runner/setup.h"

namespace drover::runner {
namespace {

using protocol::Cause;

/// How long what a command left in the background, such as a `tee`, has to finish by itself.
constexpr Duration linger_time = 1s;
constexpr Duration kill_interval = 20ms;
constexpr Duration copier_time = 2s;
constexpr Duration cleaning_time = 30s;
constexpr Duration pruning_time = 10min;

/// With its results, an Exit must fit in a record.
constexpr std::size_t longest_warning = 700;

/// At most, for a pod that holds GPU memory which is its neighbour's.
constexpr Duration excess_grace_period = 10s;

/// Each report is a commit of the server's.
constexpr Duration progress_interval = 1s;

}  // namespace

void Pod::start() {
  if (failure_) {
    status_ = {};
    return enter(Stage::killing, 0s);
  }
  if (!launch_.setup) return start_command();
  enter(Stage::setting_up, launch_.setup->time_limit);
  assistant_ = spawn(run_set_up);
}

/// The child's pid. If there is none, that is the pod's failure.
pid_t Pod::spawn(void (*work)(const PodChild&)) {
  if (!status_.write) status_ = os::make_pipe().value_or(os::Pipe{});
  status_frames_ = {};
  const pid_t child = status_.write ? ::fork() : -1;
  if (child == 0) {
    if (failure_ && exit_.cause == Cause::Exited) exit_.cause = Cause::LaunchFailed;
    work({launch_, cgroup_, output_.inlets(), status_.write.get(), output_.results_inlet(), exit_});
  }
  if (child < 0 && !has_cleaned_) {
    failure_ = true;
    exit_.exit_code = ExecFailure{}.exit_code;
    exit_.message = fail_errno("cannot start a process").value().message;
  }
  status_.write.reset();
  os::set_nonblocking(status_.read.get());
  return child;
}

void Pod::start_command() {
  stage_ = Stage::running;
  sampler_.emplace(launch_, subject_);
  command_ = first_command_ = spawn(run_command);
  is_supervised_ = command_ > 0 && launch_.has_containers();
  if (!launch_.setup && !launch_.run) output_.close_inlets();
  deadline_.reset();
  if (launch_.time_limit) deadline_ = Clock::now() + *launch_.time_limit;
  if (deadline_ && launch_.warning) warning_due_ = *deadline_ - launch_.warning_time;
  if (launch_.idle_time) idle_watch_.emplace(launch_);
}

void Pod::on_status(const Frame& frame) {
  if (frame.channel == status_frame::warning) return add_warning(printable(frame.payload));
  if (frame.channel == status_frame::fault) {
    exit_.exit_code = 1;
    exit_.fault = printable(frame.payload);
    return output_.say(exit_.fault);
  }
  if (has_cleaned_) return;
  if (frame.channel == status_frame::copier) {
    copier_ = static_cast<pid_t>(parse_integer(frame.payload).value_or(0));
  } else if (frame.channel == status_frame::progress) {
    note_progress(progress_.message.empty() ? 0s : progress_interval);
    progress_.message = printable(frame.payload);
  } else if (frame.channel == status_frame::started) {
    has_started_ = true;
  } else if (frame.channel == status_frame::post_process) {
    exit_.in_post_process = true;
  } else if (frame.channel == status_frame::ended) {
    const auto numbers = split(frame.payload, ' ');
    on_command_ended(static_cast<int>(parse_integer(numbers.front()).value_or(1)),
                     static_cast<int>(parse_integer(numbers.back()).value_or(0)));
  } else {
    failure_ = true;
    exit_.message = frame.payload;
  }
}

void Pod::on_child_ended(pid_t child, int status) {
  if (prober_) prober_->on_child_ended(child, status);
  if (child == command_) {
    const bool was_supervised = std::exchange(is_supervised_, false);
    // There is nothing to keep of containers that have gone.
    if (was_supervised) launch_.debug_time.reset();
    on_command_ended(os::exit_code_of(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    if (!was_supervised) return;
    if (stage_ < Stage::terminating) enter(Stage::terminating, launch_.grace_period);
    if (stage_ == Stage::terminating) terminate(Warned::nobody);  // What the runtime has left.
    return;
  }
  if (child != assistant_) return;
  assistant_ = 0;
  if (stage_ == Stage::cleaning) return enter(Stage::killing, 0s);
  if (stage_ != Stage::setting_up) return;
  if (status == 0 && !failure_) {
    progress_ = {.ready_at = exit_.ready_at = now()};
    note_progress();
    return start_command();
  }
  exit_.exit_code = os::exit_code_of(status);
  if (!std::exchange(failure_, true)) {
    exit_.message = formatted("its set-up ended with code {}", exit_.exit_code);
  }
  enter(Stage::killing, 0s);
}

void Pod::on_command_ended(int exit_code, int signal) {
  if (exit_.command_ended_at) return;
  // In a container, the runner inside starts it.
  if (stage_ == Stage::running && exit_code == 0 && has_post_process(launch_) &&
      !launch_.has_containers() && !std::exchange(exit_.in_post_process, true)) {
    command_ = spawn(run_post_process);
    return;
  }
  exit_.command_ended_at = now();
  exit_.exit_code = exit_code;
  exit_.signal = signal;
  if (stage_ != Stage::running) return;
  if (launch_.debug_time && exit_code != 0) return hold();
  // A supervisor does the same within the main container, and then stops the others.
  enter(Stage::lingering, linger_time + (is_supervised_ ? launch_.grace_period : 0s));
}

void Pod::add_warning(const std::string& warning) {
  if (warning.empty()) return;
  output_.say("warning: " + warning);
  if (exit_.warning.size() + warning.size() > longest_warning) return;
  exit_.warning += exit_.warning.empty() ? warning : "; " + warning;
}

void Pod::take_results() {
  const protocol::ResultReader* reader = output_.results();
  if (reader == nullptr) return;
  exit_.results = reader->results();
  add_warning(reader->warning());
  if (exit_.in_post_process && exit_.cause == Cause::Exited && exit_.exit_code == 0 &&
      exit_.results.empty() && reader->warning().empty()) {
    add_warning("postProcess printed no line with a name, a tab and a value");
  }
}

/// The room was promised to others from the time limit on, so that ends a hold too.
void Pod::hold() {
  Duration length = *launch_.debug_time;
  if (deadline_) length = std::min(length, std::chrono::ceil<Duration>(*deadline_ - Clock::now()));
  enter(Stage::holding, length);
  exit_.was_held = true;
  exit_.out_of_memory = cgroup_.out_of_memory_kills() > 0;
  if (failure_) exit_.cause = Cause::LaunchFailed;
  progress_.failure = exit_;
  progress_.until = now() + length;
  note_progress();
}

void Pod::watch_idleness() {
  idle_watch_->look();
  if (std::exchange(progress_.until, idle_watch_->warning()) != progress_.until) note_progress();
  if (idle_watch_->is_over()) stop(Cause::Idle);
}

void Pod::watch_health() {
  if (!launch_.setup || !launch_.setup->probes) return;
  const protocol::Probes& given = *launch_.setup->probes;
  if (!prober_ && pid() != 0) prober_.emplace(given, launch_, cgroup_);
  if (prober_) prober_->advance();
  // While its init containers run, none has passed.
  const probes::Health& health = prober_ ? prober_->health() : probes::Health(given, Clock::now());
  if (std::exchange(progress_.unready, health.unready()) != progress_.unready) note_progress();
  if (!prober_ || health.unhealthy().empty()) return;
  const std::string complaint = health.unhealthy();
  const std::string output = prober_->last_output();
  const bool was_asked = stop_asked_;
  stop(Cause::Unhealthy);
  stop_asked_ = was_asked;
  if (exit_.cause != Cause::Unhealthy) return;
  exit_.message = complaint;
  output_.say(formatted("the {}{}", complaint, output.empty() ? "" : ". It wrote: " + output));
}

void Pod::watch_usage() {
  if (!sampler_) return;
  sampler_->advance();
  const std::string excess = stage_ <= Stage::lingering ? sampler_->gpu_excess() : "";
  if (excess.empty()) return;
  const bool was_asked = stop_asked_;
  stop(Cause::OutOfGpuMemory);
  stop_asked_ = was_asked;
  if (deadline_) deadline_ = std::min(*deadline_, Clock::now() + excess_grace_period);
  if (exit_.cause == Cause::OutOfGpuMemory) exit_.message = excess;
  output_.say(excess);
}

void Pod::on_deadline() {
  if (stage_ == Stage::setting_up) {
    failure_ = true;
    exit_.exit_code = ExecFailure{}.exit_code;
    exit_.message = formatted(
        "its images and data did not arrive within {}, which is the server's limits.setupTime; "
        "check that its node can reach their servers, or ask an administrator for more time",
        format_duration(launch_.setup->time_limit));
    output_.say(exit_.message);
  } else if (stage_ <= Stage::lingering) {
    const bool was_asked = stop_asked_;
    stop(Cause::TimeLimit);
    stop_asked_ = was_asked;
    return;
  }
  if (stage_ == Stage::terminating) copier_spared_until_ = Clock::now() + copier_time;
  // Again and again, since a process may fork between the listing and the signal.
  signal_all(SIGKILL, {Clock::now() < copier_spared_until_ ? copier_ : 0});
  enter(Stage::killing, kill_interval);
}

void Pod::on_all_gone() {
  if (std::exchange(has_cleaned_, true)) return finish();
  if (sampler_) {
    sampler_->finish();
    exit_.used = sampler_->used();
  }
  // What is tried in a hold has no bearing on how the command ended.
  if (!exit_.was_held) exit_.out_of_memory = cgroup_.out_of_memory_kills() > 0;
  if (!has_clean_up(launch_) && !launch_.run) return finish();
  enter(Stage::cleaning, launch_.run ? pruning_time : cleaning_time);
  assistant_ = spawn(run_clean_up);
  if (assistant_ < 0) finish();
}

void Pod::finish() {
  exit_.finished_at = now();
  if (failure_ && exit_.cause == Cause::Exited) exit_.cause = Cause::LaunchFailed;
  output_.drain();
  take_results();
  output_.close();
  files_.close();
  enter(Stage::flushing, 0s);
  deadline_.reset();
}

}  // namespace drover::runner
