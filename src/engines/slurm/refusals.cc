#include "engines/slurm/refusals.h"

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace drover::engines::slurm {
namespace {

constexpr std::size_t longest_message = 2000;

bool has_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

/// Without "sbatch: error: " and the like, blank lines and repeats.
std::vector<std::string> lines_of(std::string_view command, std::string_view text) {
  const std::string own_prefix = formatted("{}: ", command);
  std::vector<std::string> lines;
  for (std::string_view line : split(text, '\n')) {
    for (const std::string_view prefix :
         std::initializer_list<std::string_view>{own_prefix, "error: ", "fatal: "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    line = trim(line);
    if (!line.empty() && std::ranges::find(lines, line) == lines.end()) lines.emplace_back(line);
  }
  return lines;
}

/// The controller's verdict on a submission if there is one, since the lines before it may repeat
/// a user's text. Otherwise all of it.
std::string_view verdict_in(std::string_view errors) {
  for (const std::string_view start : {"Batch job submission failed: ", "allocation failure: "}) {
    if (const auto at = errors.rfind(start); at != std::string_view::npos) return errors.substr(at);
  }
  return errors;
}

/// The controller names the limit on a line of its own, such as AssocMaxSubmitJobLimit.
bool names_submit_limit(const std::string& line) {
  return line.find(' ') == std::string::npos && has_any(line, {"SubmitJob"});
}

ErrorCode kind_of(const os::ProgramEnd& end, const std::vector<std::string>& lines) {
  const std::string_view verdict = verdict_in(end.errors);
  if (tells_of_no_answer(verdict)) return ErrorCode::Unavailable;
  if (std::ranges::any_of(lines, names_submit_limit) ||
      has_any(verdict, {sbatch_retries, "Resource temporarily unavailable", "MaxJobCount limit",
                        "Unable to create job record", "System submissions disabled",
                        "Job can not be altered now"})) {
    return ErrorCode::Conflict;
  }
  const bool did_not_run = (end.exit_code == 126 || end.exit_code == 127) &&
                           !has_any(verdict, {"Argument list too long"});
  return end.was_signalled || did_not_run || lines.empty() ? ErrorCode::Unavailable
                                                           : ErrorCode::Invalid;
}

}  // namespace

bool tells_of_no_answer(std::string_view errors) {
  return has_any(errors, {"Unable to contact slurm controller",
                          "Slurm controller not responding",
                          "Socket timed out",
                          "Zero Bytes were transmitted",
                          "Communication connection failure",
                          "Communication shutdown failure",
                          "Message send failure",
                          "Message receive failure",
                          "Unexpected message received",
                          "Unexpected missing socket",
                          "Insane message length",
                          "Header lengths are longer",
                          "Incompatible versions of client and server",
                          "Connection refused",
                          "Connection reset",
                          "Connection timed out",
                          "Transport endpoint is not connected",
                          "No route to host",
                          "Network is unreachable",
                          "Can't find an address",
                          "in standby mode",
                          "Rate limit exceeded",
                          "Protocol authentication error",
                          "Invalid authentication credential",
                          "Authentication credential expired",
                          "Munge encode failed",
                          "Could not establish a configuration source",
                          "Unable to process configuration file",
                          "I/O error writing script/environment",
                          "Problem talking to the database",
                          "Unable to connect to database"});
}

Error refusal_of(std::string_view command, const os::ProgramEnd& end) {
  const auto lines = lines_of(
      command, trim(end.errors).empty() ? end.output.substr(0, longest_message) : end.errors);
  std::string words = join(lines, "; ");
  // The verdict comes last, after whatever a site has to say.
  if (words.size() > longest_message) words.replace(0, words.size() - longest_message, "...");
  if (words.empty()) words = formatted("it exited with code {}, and said nothing", end.exit_code);
  return {kind_of(end, lines), formatted("{}: {}", command, printable(words))};
}

Result<> outcome_for_jobs(std::string_view command, const os::ProgramEnd& end) {
  // Newer versions of scancel exit with 0 whatever became of each job.
  bool names_jobs = false;
  os::ProgramEnd faults{.exit_code = 1};
  for (const std::string& line : lines_of(command, end.errors)) {
    if (!has_any(line, {" for job ", "Kill job error", "No active jobs match"})) continue;
    names_jobs = true;
    if (!has_any(line, {"Invalid job id specified", "already finished", "already completing",
                        "no longer pending", "not pending nor running", "No active jobs match"})) {
      faults.errors += line + '\n';
    }
  }
  if (!faults.errors.empty()) return fail(refusal_of(command, faults));
  const bool is_done = (end.exit_code == 0 || names_jobs) && !end.was_signalled;
  if (is_done && !tells_of_no_answer(end.errors)) return {};
  return fail(refusal_of(command, end));
}

bool tells_of_waiting(std::string_view words) {
  return has_any(
      verdict_in(words),
      {"Requested nodes are busy", "Required node not available", "Partition in DOWN state",
       "Requested reservation is in use", "Requested reservation not usable now",
       "due to maintenance reservation", "Licenses currently unavailable", "Job is in held state",
       "Waiting for burst buffer", "Required ports are in use", "Max powered up nodes reached",
       "Immediate execution impossible"});
}

bool tells_of_no_such_nodes(std::string_view words) {
  return has_any(verdict_in(words), {"Requested node configuration is not available"});
}

}  // namespace drover::engines::slurm
