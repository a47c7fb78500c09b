#include "notices/mail.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "model/mail_address.h"
#include "os/program.h"

namespace drover::notices {
namespace {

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
  if (!notice.used.empty()) text += formatted("Used:    {}\n", printable(notice.used));
  if (!notice.advice.empty()) text += formatted("Advice:  {}\n", printable(notice.advice));
  return text + formatted("\nFor more, run: drover get {}\n", notice.workload);
}

}  // namespace

Result<> send_mail(const os::Spawner& spawner, const NoticeConfig& config, const std::string& to,
                   const Notice& notice, Duration patience) {
  if (!is_mail_address(to)) {
    return fail(ErrorCode::Invalid, "a user has no address that can be used", "it is " + quote(to));
  }
  os::Program program{.arguments = {config.sendmail, "-i"},
                      .input = message_of(notice, config.from, to),
                      .patience = patience};
  auto& arguments = program.arguments;
  if (!config.from.empty()) arguments.insert(arguments.end(), {"-f", config.from});
  arguments.insert(arguments.end(), {"--", to});
  const os::ProgramEnd end = TRY(os::run_program(spawner, {::geteuid()}, program));
  if (end.exit_code == 0) return {};
  const std::string said = (end.errors + end.output).substr(0, 500);
  return fail(ErrorCode::Unavailable,
              formatted("{} exited with code {}", config.sendmail, end.exit_code),
              said.empty() ? "it said nothing" : "it said: " + printable(trim(said)));
}

}  // namespace drover::notices
