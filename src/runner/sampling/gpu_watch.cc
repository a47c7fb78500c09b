#include "runner/sampling/gpu_watch.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/seconds.h"
#include "base/text.h"
#include "os/process_tree.h"
#include "protocol/gpu_report.h"
#include "runner/sampling/gpu_choice.h"
#include "runner/sampling/gpu_reader.h"
#include "runner/sampling/gpu_tally.h"
#include "runner/tool.h"

namespace drover::runner::sampling {
namespace {

namespace report = protocol::gpu_report;
namespace topic = protocol::topic;

constexpr Duration longest_pause = 1s;
constexpr Duration freshness = 5s;  ///< For which a reading stands.

/// Without persistence mode, NVML takes seconds to start each card.
constexpr Duration patience = 2min;
constexpr Duration longest_retry_delay = 5min;
constexpr std::size_t longest_complaint = 200;

/// A runner that serves another account takes no library of that account's.
std::string library_path_for(const protocol::Launch& launch) {
  if (launch.uid == ::geteuid() && launch.sampling.gpu_indexes.empty()) {
    if (auto path = value_in(launch.environment, "LD_LIBRARY_PATH")) return std::move(*path);
  }
  const char* own = std::getenv("LD_LIBRARY_PATH");
  return own == nullptr ? "" : own;
}

/// Anybody can set the pod's variable, so it counts only in a process of the owner's or root's.
bool bears_mark(pid_t pid, const std::string& mark, uid_t uid) {
  struct stat status{};
  return ::stat(formatted("/proc/{}", pid).c_str(), &status) == 0 &&
         (status.st_uid == uid || status.st_uid == 0) && os::has_variable(pid, mark);
}

/// A daemon's containers are not below the runner, and are known by the pod's variable. A process
/// that sets its title, as vLLM's and Ray's workers do, overwrites that, so an ancestor's will do.
Owner owner_of(pid_t pid, const std::string& mark, uid_t uid) {
  const std::string runner_name = os::name_of_process(::getpid());
  std::vector<pid_t> lineage;
  for (pid_t ancestor = pid; ancestor > 0;) {
    if (ancestor == ::getpid()) return Owner::pod;
    const auto facts = os::times_of_process(ancestor);
    if (!facts) break;
    lineage.push_back(std::exchange(ancestor, facts->parent));
  }
  // MPS's server is credited with its clients' work.
  if (lineage.empty() || os::name_of_process(pid) == "nvidia-cuda-mps") return Owner::unknown;
  const auto is_runner = [&](pid_t each) { return os::name_of_process(each) == runner_name; };
  const auto is_marked = [&](pid_t each) { return bears_mark(each, mark, uid); };
  const bool is_own =
      std::ranges::none_of(lineage, is_runner) && std::ranges::any_of(lineage, is_marked);
  return is_own ? Owner::pod : Owner::another;
}

}  // namespace

class GpuWatch::Implementation {
 public:
  explicit Implementation(const protocol::Launch& launch)
      : plan_(launch.sampling),
        environment_(launch.environment),
        library_path_(library_path_for(launch)),
        mark_(formatted("{}={}", protocol::pod_variable, launch.key)),
        uid_(launch.uid),
        choice_(choose_gpus(plan_, environment_, {})) {
    const Duration interval = plan_.interval > 0ms ? plan_.interval : longest_pause;
    const Duration pause = std::min(interval, longest_pause);
    arguments_ = {std::to_string(pause.count()), std::to_string(interval / pause)};
    for (const std::string& uuid : plan_.gpu_uuids) {
      if (!uuid.empty()) arguments_.push_back(uuid);
    }
    if (plan_.gpu_indexes.empty() || arguments_.size() > 2) {
      start_reader();
    } else {
      trouble_ = choice_.problem;
    }
  }

  [[nodiscard]] int fd() const { return reader_.fd(); }
  [[nodiscard]] std::optional<Clock::time_point> deadline() const { return due_; }

  void advance() {
    if (reader_.fd() >= 0) listen();
    if (!due_ || Clock::now() < *due_) return;
    if (reader_.fd() >= 0) {
      retry_later("NVML does not answer.");
    } else if (reader_.exists()) {
      retry_later(trouble_);
    } else {
      start_reader();
    }
  }

  void fill(protocol::Sample& sample) {
    const bool is_fresh = read_at_ && trouble_.empty() && Clock::now() - *read_at_ <= freshness;
    std::string problem = is_fresh ? choice_.problem : trouble_;
    if (!is_fresh && problem.empty()) {
      problem = read_at_ ? "NVML does not answer." : "NVML has not answered yet.";
    }
    if (!problem.empty()) {
      for (const std::string_view name : {topic::gpu, topic::nvlink, topic::profiling}) {
        sample.missing.emplace(name, problem);
      }
    }
    sample.gpus.clear();
    sample.gpus.reserve(choice_.held.size());
    for (const HeldGpu& held : choice_.held) {
      GpuTally& tally = tallies_[held.index];
      protocol::GpuSample means = tally.take_means();
      protocol::GpuSample& gpu = sample.gpus.emplace_back();
      if (is_fresh && held.place) {
        gpu = std::move(means);
        explain(held.index, tally.latest(), sample);
      }
      gpu.index = held.index;
      gpu.uuid = held.uuid;
    }
  }

  /// A figure is left out unless every card has it, for most of the time.
  void fill(Consumption& used) {
    if (reader_.fd() >= 0) listen();
    if (!read_at_ || !choice_.problem.empty()) return;
    const double tail = std::min(seconds_of(Clock::now() - *read_at_), seconds_of(freshness));
    if (2 * (covered_ + tail) < seconds_of(Clock::now() - began_)) return;
    const double share = static_cast<double>(plan_.gpu_share.value_or(whole(1)).count) / 1000;
    const auto count = static_cast<double>(choice_.held.size());
    used.gpu_utilization = used.gpu_joules = 0;
    used.gpus_used = 0;
    used.peak_gpu_memory = Bytes{};
    const auto include = [](auto& total, const auto& part, auto combine) {
      total = total && part ? std::optional(combine(*total, *part)) : std::nullopt;
    };
    for (const HeldGpu& held : choice_.held) {
      const GpuTally& tally = tallies_[held.index];
      const double watts = tally.latest().figures.watts.value_or(0);
      include(used.gpu_utilization, tally.mean_utilization(),
              [&](double sum, double mean) { return sum + mean / count; });
      include(used.gpus_used, tally.mean_utilization(),
              [](int sum, double mean) { return sum + (mean > 0 ? 1 : 0); });
      include(used.peak_gpu_memory, tally.peak_memory(),
              [](Bytes most, Bytes peak) { return std::max(most, peak); });
      include(used.gpu_joules, tally.joules(),
              [&](double sum, double joules) { return sum + (joules + watts * tail) * share; });
      used.gpu_memory = std::max(used.gpu_memory, tally.latest().figures.memory_total);
    }
  }

  [[nodiscard]] const std::string& excess() const { return excess_; }

 private:
  static void explain(int index, const GpuReading& reading, protocol::Sample& sample) {
    for (const auto& [name, phrase] : reading.lacks) {
      const bool has_remedy = name == topic::profiling;
      sample.missing.emplace(name, formatted("GPU {} {}.{}", index, phrase,
                                             has_remedy ? report::profiling_remedy : ""));
    }
  }

  void start_reader() {
    listed_.clear();
    round_.clear();
    place_.reset();
    last_words_.clear();
    due_ = Clock::now() + patience;
    if (const Result<> started = reader_.start(arguments_, library_path_); !started) {
      retry_later(formatted("NVML's reader did not start: {}.", started.error().message));
    }
  }

  void retry_later(std::string trouble) {
    reader_.stop();
    trouble_ = std::move(trouble);
    due_ = Clock::now() + retry_delay_;
    retry_delay_ = std::min(2 * retry_delay_, longest_retry_delay);
  }

  void listen() {
    for (const std::string& line : reader_.take_lines()) {
      const std::string_view word = std::string_view(line).substr(0, line.find(' '));
      const std::string_view rest = trim(std::string_view(line).substr(word.size()));
      if (word == report::absent) {
        retry_later(formatted("NVML cannot be loaded where it runs: {}.", complaint(rest)));
        due_.reset();
        return;
      }
      if (word == report::fault) {
        return retry_later(formatted("NVML does not start: {}.", complaint(rest)));
      }
      if (!hear(word, rest) && !line.empty()) last_words_ = complaint(line);
    }
    if (reader_.fd() >= 0) return;
    retry_later(
        formatted("NVML's reader has crashed{}{}.", last_words_.empty() ? "" : ": ", last_words_));
  }

  static std::string complaint(std::string_view text) {
    return printable(text.substr(0, longest_complaint));
  }

  /// False for a line that is not the reader's own, such as the loader's.
  bool hear(std::string_view word, std::string_view rest) {
    const auto words = split(rest, ' ');
    const std::int64_t number = parse_integer(words.front()).value_or(0);
    if (word == report::card) {
      listed_.push_back({static_cast<int>(number), std::string(words.back())});
    } else if (word == report::listed) {
      choose();
    } else if (word == report::gpu) {
      place_ = static_cast<std::size_t>(number);
    } else if (word == report::end) {
      end_round();
    } else {
      return place_ && round_[*place_].read(word, rest);
    }
    return true;
  }

  void choose() {
    choice_ = choose_gpus(plan_, environment_, listed_);
    std::string marks(listed_.size(), '0');
    for (const HeldGpu& held : choice_.held) {
      if (held.place) marks[*held.place] = '1';
    }
    reader_.send(marks);
  }

  void end_round() {
    const auto moment = Clock::now();
    const double span =
        std::clamp(seconds_of(moment - read_at_.value_or(began_)), 0.001, seconds_of(freshness));
    covered_ += span;
    read_at_ = moment;
    due_ = moment + patience;
    retry_delay_ = longest_pause;
    trouble_.clear();
    excess_.clear();
    for (const HeldGpu& held : choice_.held) {
      if (!held.place) continue;
      GpuReading& reading = round_[*held.place];
      if (plan_.gpu_share || plan_.gpu_memory) {
        keep_own_part(reading, [&](pid_t pid) { return owner_of(pid, mark_, uid_); });
      }
      if (const auto used = reading.figures.memory_used) check_limit(held.index, *used);
      tallies_[held.index].add(std::move(reading), span);
    }
    round_.clear();
    place_.reset();
  }

  void check_limit(int index, Bytes used) {
    if (!plan_.gpu_memory || used <= *plan_.gpu_memory) return;
    // Rounded apart, so that a small excess does not read as none.
    const std::int64_t unit = mebibytes(1).count;
    excess_ = formatted("it held {} of GPU {}'s memory, and its part is {}",
                        format_bytes(mebibytes((used.count + unit - 1) / unit)), index,
                        format_bytes(mebibytes(plan_.gpu_memory->count / unit)));
  }

  protocol::Sampling plan_;
  std::vector<std::string> environment_;
  std::string library_path_;
  std::string mark_;
  uid_t uid_;
  std::vector<std::string> arguments_;

  GpuReader reader_;
  std::optional<Clock::time_point> due_;  ///< To give up on the reader, or to start another.
  Duration retry_delay_ = longest_pause;
  std::string trouble_;  ///< Why there are no readings.
  std::string last_words_;

  std::vector<ListedGpu> listed_;
  GpuChoice choice_;
  std::map<std::size_t, GpuReading> round_;  ///< By place.
  std::optional<std::size_t> place_;

  Clock::time_point began_ = Clock::now();
  std::optional<Clock::time_point> read_at_;
  double covered_ = 0;  ///< The seconds for which there are readings.
  std::map<int, GpuTally> tallies_;
  std::string excess_;
};

GpuWatch::GpuWatch(const protocol::Launch& launch) {
  if (launch.sampling.gpu_count > 0 || !launch.sampling.gpu_indexes.empty()) {
    implementation_ = std::make_unique<Implementation>(launch);
  }
}

GpuWatch::~GpuWatch() = default;

void GpuWatch::add_watched(std::vector<pollfd>& watched) const {
  if (implementation_ && implementation_->fd() >= 0) {
    watched.push_back({implementation_->fd(), POLLIN, 0});
  }
}

std::optional<GpuWatch::Clock::time_point> GpuWatch::deadline() const {
  return implementation_ ? implementation_->deadline() : std::nullopt;
}

void GpuWatch::advance() {
  if (implementation_) implementation_->advance();
}

void GpuWatch::fill(protocol::Sample& sample) {
  if (implementation_) implementation_->fill(sample);
}

void GpuWatch::fill(Consumption& used) {
  if (implementation_) implementation_->fill(used);
}

std::string GpuWatch::excess() const {
  return implementation_ ? implementation_->excess() : "";
}

}  // namespace drover::runner::sampling
