#include "slurm_commands/steps/books.h"

#include <fcntl.h>

#include "base/text.h"
#include "os/byte_locks.h"
#include "os/file.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr std::int64_t writing_lock = 0;
constexpr std::int64_t tether_lock = 1;
static_assert(tether_lock < step_lock_for(0));

constexpr std::int64_t usual_line = 4096;
constexpr auto longest_line = static_cast<std::int64_t>(longest_step_line);
constexpr std::size_t longest_name = 255;
constexpr std::string_view verdict_lead = "{\"waitStatus\":";

/// Lets go of the writing lock.
class Writing {
 public:
  explicit Writing(int file) : file_(file) {}
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing() { os::unlock_byte(file_, writing_lock); }

 private:
  int file_;
};

}  // namespace

Result<Books> Books::open(const Environment& pod_variables) {
  const std::string directory = text_of(pod_variables, "DROVER_JOB_DIR");
  if (directory.empty()) {
    return fail(ErrorCode::Invalid, "Requested operation not supported on this system",
                "steps run in a job of sbatch or salloc; to reach into another workload, use "
                "drover exec");
  }
  return Books(TRY(os::open_file(directory + "/steps", O_RDWR)));
}

std::string Books::tail(std::int64_t size) const {
  const std::int64_t start = std::max<std::int64_t>(0, os::size_of(file_.get()).value_or(0) - size);
  return os::read_at(file_.get(), start, static_cast<std::size_t>(size)).value_or("");
}

std::optional<Entry> Books::entry_at(std::int64_t lock) const {
  for (const std::int64_t size : {usual_line, longest_line}) {
    const std::string text =
        os::read_at(file_.get(), lock - step_lock_for(0), static_cast<std::size_t>(size))
            .value_or("");
    auto entry = from_own_json<Entry>(std::string_view(text).substr(0, text.find('\n')));
    if (entry) return std::move(*entry);
  }
  return std::nullopt;
}

std::int64_t Books::count_steps() const {
  for (const std::int64_t size : {usual_line, 2 * longest_line}) {
    const std::string text = tail(size);
    for (auto lines = split(text, '\n'); !lines.empty(); lines.pop_back()) {
      const auto entry = from_own_json<Entry>(lines.back());
      if (entry && entry->step_count > 0 && entry->step_count < INT32_MAX) return entry->step_count;
    }
  }
  return 0;
}

Result<std::int64_t> Books::next_line() {
  const std::int64_t size = TRY(os::size_of(file_.get()));
  if (size == 0 || tail(1) == "\n") return size;
  TRY(os::write_at(file_.get(), size, "\n"));
  return size + 1;
}

Result<> Books::append(const std::string& line) {
  return os::write_at(file_.get(), TRY(next_line()), line + '\n');
}

Result<std::optional<Grant>> Books::book(const Booking& booking, const std::vector<JobNode>& job) {
  TRY(os::lock_byte(file_.get(), writing_lock));
  const Writing writing(file_.get());
  std::vector<Holding> held;
  for (const std::int64_t lock : os::locked_bytes(file_.get(), step_lock_for(0))) {
    const std::optional<Entry> other = entry_at(lock);
    if (other) held.insert(held.end(), other->holds.begin(), other->holds.end());
  }
  std::optional<Layout> layout = TRY(lay_out(booking.request, job, held));
  if (!layout) return std::nullopt;

  Entry entry;
  entry.phase = Phase::Running;
  entry.started_at = now();
  entry.id = count_steps();
  entry.step_count = entry.id + 1;
  entry.name = booking.name.substr(0, longest_name);
  entry.tasks = std::ssize(layout->node_of_task);
  for (const Holding& node : layout->nodes) {
    entry.hosts.push_back(node.node);
    entry.cpus += node.cpus;
    entry.gpus += std::ssize(node.gpus);
  }
  if (!booking.request.overlap) entry.holds = layout->nodes;
  // Locked first, so that nobody takes the line for that of a step that has gone.
  own_lock_ = step_lock_for(TRY(next_line()));
  TRY(os::lock_byte(file_.get(), own_lock_));
  TRY(append(to_json(entry)));
  own_ = entry;
  return Grant{entry.id, std::move(*layout)};
}

Result<> Books::finish(const Standing& standing) {
  if (!own_) return {};
  TRY(os::lock_byte(file_.get(), writing_lock));
  const Writing writing(file_.get());
  Entry entry = *std::exchange(own_, std::nullopt);
  entry.phase = standing.phase;
  entry.reason = standing.reason;
  entry.exit_code = standing.exit_code;
  entry.signal = standing.signal;
  entry.finished_at = now();
  entry.holds.clear();
  entry.step_count = std::max(entry.step_count, count_steps());
  Result<> written = append(to_json(entry));
  os::unlock_byte(file_.get(), own_lock_);
  return written;
}

std::optional<pid_t> Books::keeper_of(std::int64_t step) {
  for (const std::int64_t lock : os::locked_bytes(file_.get(), step_lock_for(0))) {
    const std::optional<Entry> entry = entry_at(lock);
    if (entry && entry->id == step) return os::holder_of_byte(file_.get(), lock);
  }
  return std::nullopt;
}

Result<> Books::tether() {
  return os::lock_byte(file_.get(), tether_lock);
}

bool Books::is_tethered() const {
  return os::holder_of_byte(file_.get(), tether_lock).has_value();
}

Result<> Books::wait_until_untethered() {
  TRY(tether());
  os::unlock_byte(file_.get(), tether_lock);
  return {};
}

Result<> Books::give_verdict(int wait_status) {
  TRY(os::lock_byte(file_.get(), writing_lock));
  const Writing writing(file_.get());
  TRY(append(formatted("{}{}}}", verdict_lead, wait_status)));
  os::unlock_byte(file_.get(), tether_lock);
  return {};
}

std::optional<int> Books::verdict() const {
  const std::string text = tail(16 * usual_line);
  const auto lead = text.rfind(verdict_lead);
  if (lead == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(text).substr(lead + verdict_lead.size());
  const auto status = parse_integer(rest.substr(0, rest.find('}')));
  return status ? std::optional(static_cast<int>(*status)) : std::nullopt;
}

}  // namespace drover::slurm_commands::steps
