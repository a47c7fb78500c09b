// What code that was compiled for a newer C library calls, and glibc 2.28 lacks or lacks in part.
// If the link of drover-portable reports an undefined symbol, it belongs here.
//
// Each has a name of its own and a label, so that it does not depend on what the headers declare.
// stat() and its family are not here: 2.28 has those in its libc_nonshared.a.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <span>

namespace drover::portable {

// glibc 2.30: waiting by a chosen clock.

namespace {

/// The same moment by the wall clock, which is the only one that 2.28 can be told to wait by.
timespec by_wall_clock(clockid_t clock, const timespec& deadline) {
  constexpr long second = 1'000'000'000;
  constexpr std::time_t far_off = 100L * 365 * 24 * 3600;
  timespec now{};
  timespec wall{};
  ::clock_gettime(clock, &now);
  ::clock_gettime(CLOCK_REALTIME, &wall);
  const long nanoseconds = second + wall.tv_nsec + deadline.tv_nsec - now.tv_nsec;
  const std::time_t left = std::min(deadline.tv_sec - now.tv_sec, far_off);
  return {wall.tv_sec + left - 1 + (nanoseconds / second), nanoseconds % second};
}

}  // namespace

int wait_until(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
               const timespec* deadline) asm("pthread_cond_clockwait");
int wait_until(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
               const timespec* deadline) {
  // The machine's own is not misled when the wall clock is set back.
  static const auto native =
      reinterpret_cast<decltype(&wait_until)>(::dlsym(RTLD_NEXT, "pthread_cond_clockwait"));
  if (native != nullptr) return native(condition, mutex, clock, deadline);
  const timespec wall = by_wall_clock(clock, *deadline);
  return ::pthread_cond_timedwait(condition, mutex, &wall);
}

// glibc 2.32: changing a mode without following a link. Before, that always failed.

int change_mode_at(int directory, const char* path, mode_t mode, int flags) asm("fchmodat");
int change_mode_at(int directory, const char* path, mode_t mode, int flags) {
  if (flags == 0) return static_cast<int>(::syscall(SYS_fchmodat, directory, path, mode));
  const int file = ::openat(directory, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return -1;
  std::array<char, 32> handle{};
  std::snprintf(handle.data(), handle.size(), "/proc/self/fd/%d", file);
  struct stat facts{};
  int error = ::fstat(file, &facts) == 0 ? 0 : errno;
  if (error == 0 && S_ISLNK(facts.st_mode)) error = EOPNOTSUPP;
  if (error == 0 && ::chmod(handle.data(), mode) != 0) error = errno;
  ::close(file);
  if (error == 0) return 0;
  errno = error;
  return -1;
}

int change_own_mode(const char* path, mode_t mode) asm("lchmod");
int change_own_mode(const char* path, mode_t mode) {
  return change_mode_at(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}

// glibc 2.32: the names of signals, which x86-64 and Arm number alike.

const char* name_of_signal(int number) asm("sigabbrev_np");
const char* name_of_signal(int number) {
  static constexpr std::array names{
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(names.size() == SIGSYS);
  return number >= 1 && number <= SIGSYS ? names[number - 1] : nullptr;
}

// glibc 2.32: whether locking can be skipped. "No" is always safe.

char is_single_threaded asm("__libc_single_threaded") = 0;

// glibc 2.35: where an exception finds the unwinding tables of an address.

#ifdef DLFO_EH_SEGMENT_TYPE
int find_object(void* address, dl_find_object* result) asm("_dl_find_object");
int find_object(void* address, dl_find_object* result) {
  struct Search {
    std::uintptr_t address;
    dl_find_object* result;
  } search{reinterpret_cast<std::uintptr_t>(address), result};
  const auto look_in = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    const Search& wanted = *static_cast<Search*>(data);
    bool holds_it = false;
    std::uintptr_t tables = 0;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == DLFO_EH_SEGMENT_TYPE) tables = start;
      if (segment.p_type == PT_LOAD && wanted.address - start < segment.p_memsz) holds_it = true;
    }
    if (!holds_it) return 0;
    *wanted.result = {};  // The unwinder reads nothing else.
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    wanted.result->dlfo_eh_frame = reinterpret_cast<void*>(tables);
    return 1;
  };
  return ::dl_iterate_phdr(look_in, &search) == 1 ? 0 : -1;
}
#endif

// glibc 2.36: random bytes that cannot fail.

void fill_randomly(void* buffer, std::size_t size) asm("arc4random_buf");
void fill_randomly(void* buffer, std::size_t size) {
  for (std::span left(static_cast<char*>(buffer), size); !left.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::getrandom(left.data(), left.size(), 0));
    if (count < 0) std::abort();
    left = left.subspan(static_cast<std::size_t>(count));
  }
}

std::uint32_t random_number() asm("arc4random");
std::uint32_t random_number() {
  std::uint32_t number = 0;
  fill_randomly(&number, sizeof number);
  return number;
}

// glibc 2.38: C23's readers of numbers. They differ from the old ones only in taking "0b".

#define DROVER_AS_BEFORE_C23(Number, name)                                          \
  Number old_##name(const char* text, char** end, int base) asm(#name);             \
  Number c23_##name(const char* text, char** end, int base) asm("__isoc23_" #name); \
  Number c23_##name(const char* text, char** end, int base) {                       \
    return old_##name(text, end, base);                                             \
  }
DROVER_AS_BEFORE_C23(long, strtol)
DROVER_AS_BEFORE_C23(long long, strtoll)
DROVER_AS_BEFORE_C23(unsigned long, strtoul)
DROVER_AS_BEFORE_C23(unsigned long long, strtoull)
DROVER_AS_BEFORE_C23(std::intmax_t, strtoimax)
DROVER_AS_BEFORE_C23(std::uintmax_t, strtoumax)
#undef DROVER_AS_BEFORE_C23

int old_scan(const char* text, const char* format, std::va_list values) asm("__isoc99_vsscanf");
int c23_scan(const char* text, const char* format, ...) asm("__isoc23_sscanf");
int c23_scan(const char* text, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int count = old_scan(text, format, values);
  va_end(values);
  return count;
}

}  // namespace drover::portable
