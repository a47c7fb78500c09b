#include "app/home_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "base/log.h"
#include "base/mapping.h"
#include "base/random.h"
#include "os/file.h"
#include "os/machine.h"

namespace drover::app {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration renewal_interval = 2s;
constexpr Duration lease_length = 10s;

/// The file keeps one size, so that a full disk cannot keep a lease from being written.
constexpr std::size_t lease_size = 512;

struct Lease {
  std::string host;  ///< Empty once it is released.
  int pid = 0;
  std::string boot;
  std::string id;
  std::int64_t renewals = 0;
  std::string listener;

  bool operator==(const Lease&) const = default;
};
DROVER_RECORD(Lease, (), host, pid, boot, id, renewals, listener)

/// By opening the file afresh, which is what makes NFS look at the server's copy.
Result<Lease> read_lease(const std::string& path) {
  return from_own_json<Lease>(TRY(os::read_file(path))).value_or(Lease{});
}

Result<> write_padded(int file, std::string json, bool synced = true) {
  json.resize(lease_size - 1, ' ');
  TRY(os::write_at(file, 0, json + '\n'));
  if (synced && ::fdatasync(file) != 0) return fail_errno("cannot write the home's lock");
  return {};
}

Failure already_held(const Home& home, const Lease& lease) {
  const std::string where =
      lease.host.empty() ? "" : formatted(" (pid {} on {})", lease.pid, lease.host);
  return fail(ErrorCode::Conflict,
              formatted("a server is already running on {}{}", home.root(), where),
              "use that one, stop it with `drover down` on its host, or set another DROVER_HOME");
}

/// False if another process has it. A server that was just killed may take a moment to let go.
bool lock_file(int file) {
  for (const auto deadline = Clock::now() + 1s; Clock::now() < deadline;) {
    if (::flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    std::this_thread::sleep_for(5ms);
  }
  return false;
}

Result<> await_lapse(const Home& home) {
  const Lease seen = TRY(read_lease(home.lock()));
  if (seen.host.empty()) return {};
  const bool is_here = seen.host == os::host_name();
  if (is_here && (seen.boot != os::boot_id() || (::kill(seen.pid, 0) != 0 && errno == ESRCH)))
    return {};
  log_info(formatted("waiting up to {} to see whether the server on {} still runs",
                     format_duration(lease_length), seen.host));
  for (const auto deadline = Clock::now() + lease_length; Clock::now() < deadline;) {
    std::this_thread::sleep_for(200ms);
    const Lease later = TRY(read_lease(home.lock()));
    if (later.host.empty()) return {};
    if (later != seen) return already_held(home, later);
  }
  return {};
}

}  // namespace

Result<> prepare_home(const Home& home) {
  // Under root, other accounts must reach the socket, their scripts and their directories.
  const mode_t passable = ::geteuid() == 0 ? 0711 : 0700;
  std::error_code error;
  std::filesystem::create_directories(os::parent_of(home.root()), error);
  TRY(os::make_directory(home.root(), passable));
  struct stat status{};
  if (::stat(home.root().c_str(), &status) != 0) return fail_errno("cannot use " + home.root());
  if (status.st_uid != ::geteuid() && status.st_uid != 0) {
    return fail(ErrorCode::Forbidden,
                formatted("the home {} belongs to uid {}", home.root(), status.st_uid),
                "run this as that account, or set another DROVER_HOME");
  }
  for (const auto& path : {home.scripts(), home.attempts(), home.commands(), home.work()})
    TRY(os::make_directory(path, passable));
  for (const auto& path : {home.store(), home.runners(), home.uploads(), home.staging(),
                           home.logs(), home.outputs()}) {
    TRY(os::make_directory(path, 0700));
  }
  return {};
}

Result<std::unique_ptr<HomeLock>> HomeLock::take(const Home& home) {
  Fd file = TRY(os::open_file(home.lock(), O_RDWR | O_CREAT | O_NOFOLLOW));
  ::fchmod(file.get(), 0644);
  if (!lock_file(file.get())) return already_held(home, read_lease(home.lock()).value_or(Lease{}));
  const bool is_shared = os::is_network_file_system(home.root());
  if (is_shared) TRY(await_lapse(home));

  std::unique_ptr<HomeLock> lock(new HomeLock(home.lock(), std::move(file)));
  lock->id_ = new_uuid();
  TRY(lock->write_lease());
  if (!is_shared) return lock;
  // Of two servers that start at the same moment, the one that wrote last goes on.
  std::this_thread::sleep_for(300ms);
  if (const Lease lease = TRY(read_lease(home.lock())); lease.id != lock->id_) {
    return already_held(home, lease);
  }
  lock->renewer_ = std::thread([own = lock.get()] { own->keep_renewing(); });
  return lock;
}

HomeLock::~HomeLock() {
  {
    const std::scoped_lock lock(mutex_);
    is_released_ = true;
  }
  released_.notify_one();
  if (renewer_.joinable()) renewer_.join();
  if (read_lease(path_).value_or(Lease{}).id == id_) (void)write_padded(file_.get(), "{}");
}

bool HomeLock::is_held(const Home& home) {
  const auto file = os::open_file(home.lock(), O_RDONLY);
  return file && ::flock(file->get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

Result<> HomeLock::announce(std::string listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
  return renewer_.joinable() ? renew() : write_lease(false);
}

Result<> HomeLock::write_lease(bool synced) {
  const auto started = Clock::now();
  const Lease lease{os::host_name(), ::getpid(), os::boot_id(), id_, ++renewals_, listener_};
  TRY(write_padded(file_.get(), to_json(lease), synced));
  renewed_at_ = started;
  return {};
}

Result<> HomeLock::renew() {
  if (const Lease lease = TRY(read_lease(path_)); lease.id != id_) {
    log_warning("another server has taken over this home, so this one ends");
    ::_exit(1);  // At once: even closing the database would write to it.
  }
  return write_lease();
}

void HomeLock::keep_renewing() {
  std::unique_lock lock(mutex_);
  while (!released_.wait_for(lock, renewal_interval, [&] { return is_released_; })) {
    if (const Result<> renewed = renew(); !renewed) log_warning(renewed.error().message);
  }
}

Result<> HomeLock::confirm() {
  if (!renewer_.joinable()) return {};
  const std::scoped_lock lock(mutex_);
  return Clock::now() - renewed_at_ < lease_length / 2 ? Result<>() : renew();
}

}  // namespace drover::app
