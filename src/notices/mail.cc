#include "notices/mail.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/text.h"
#include "model/mail_address.h"
#include "os/file.h"
#include "os/process_tree.h"

namespace drover::notices {
namespace {

struct Order {
  std::vector<std::string> arguments;
  std::string message;
  Duration patience{};
};
DROVER_RECORD(Order, (), arguments, message, patience)

/// A name goes into the subject only if it needs neither encoding nor folding.
std::string subject_of(const Notice& notice) {
  constexpr std::size_t longest_name = 64;
  const std::string& name = notice.name;
  const bool is_plain = name.size() <= longest_name && name.find("=?") == std::string::npos &&
                        std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
  return formatted("[Drover] Workload {}{} {}", notice.workload,
                   is_plain ? formatted(" ({})", name) : "", predicate_of(notice));
}

std::string message_of(const Notice& notice, const std::string& from, const std::string& to) {
  std::string text = from.empty() ? "" : formatted("From: {}\n", from);
  text += formatted("To: {}\nSubject: {}\n", to, subject_of(notice));
  text +=
      "Auto-Submitted: auto-generated\nMIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n";
  text += formatted("{}.\n\nName:    {}\nUser:    {}\nAttempt: {}\n", notice.text,
                    printable(notice.name), printable(notice.user), notice.attempt);
  text += formatted("Time:    {}\nReason:  {}\nMessage: {}\n", format_time(notice.created_at),
                    notice.reason, printable(notice.message));
  return text + formatted("\nFor more, run: drover get {}\n", notice.workload);
}

[[noreturn]] void become_sendmail(std::vector<std::string> arguments, int input, int output) {
  ::setsid();
  ::dup2(input, STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  std::vector<char*> vector;
  vector.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) vector.push_back(argument.data());
  vector.push_back(nullptr);
  ::execv(vector[0], vector.data());
  (void)os::write_all(STDERR_FILENO, fail_errno("cannot run it").value().message);
  ::_exit(127);
}

Result<os::Parcel> sendmail_errand(const os::Parcel& request) {
  const Order order = TRY(from_own_json<Order>(request.bytes));
  const Fd input(::memfd_create("mail", MFD_CLOEXEC));
  const Fd output(::memfd_create("sendmail", MFD_CLOEXEC));
  if (!input || !output) return fail_errno("cannot hold a mail in memory");
  TRY(os::write_at(input.get(), 0, order.message));
  os::reset_signals();
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) become_sendmail(order.arguments, input.get(), output.get());

  const std::string& program = order.arguments[0];
  const auto deadline = std::chrono::steady_clock::now() + order.patience;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      ::kill(-child, SIGKILL);
      ::waitpid(child, &status, 0);
      return fail(ErrorCode::Unavailable,
                  formatted("{} did not finish in {}", program, format_duration(order.patience)),
                  "it was killed");
    }
    std::this_thread::sleep_for(5ms);
  }
  if (status == 0) return os::Parcel{};
  const std::string said = os::read_at(output.get(), 0, 500).value_or("");
  return fail(ErrorCode::Unavailable,
              formatted("{} exited with code {}", program, os::exit_code_of(status)),
              said.empty() ? "it said nothing" : "it said: " + printable(trim(said)));
}

}  // namespace

Result<> send_mail(const os::Spawner& spawner, const NoticeConfig& config, const std::string& to,
                   const Notice& notice, Duration patience) {
  if (!is_mail_address(to)) {
    return fail(ErrorCode::Invalid, "a user has no address that can be used", "it is " + quote(to));
  }
  Order order{{config.sendmail, "-i"}, message_of(notice, config.from, to), patience};
  if (!config.from.empty()) order.arguments.insert(order.arguments.end(), {"-f", config.from});
  order.arguments.insert(order.arguments.end(), {"--", to});
  TRY(spawner.run_as({::geteuid()}, sendmail_errand, {to_json(order)}, 2 * patience));
  return {};
}

}  // namespace drover::notices
