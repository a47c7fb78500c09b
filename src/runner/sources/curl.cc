#include "runner/sources/curl.h"

#include "base/text.h"
#include "runner/quoting.h"
#include "runner/sources/kinds.h"

namespace drover::runner::sources {
namespace {

std::string configuration_of(const std::vector<Curl::Download>& downloads) {
  std::string text;
  for (std::size_t i = 0; i < downloads.size(); ++i) {
    if (i > 0) text += "next\n";
    text += formatted(
        "url = {}\noutput = {}\nwrite-out = \"{} %{{http_code}}\\n\"\ngloboff\npath-as-is\n"
        "connect-timeout = 30\nspeed-limit = 1\nspeed-time = 120\n",
        curl_word(downloads[i].request.url), curl_word(downloads[i].file), i);
    for (const std::string& header : downloads[i].request.headers) {
      text += formatted("header = {}\n", curl_word(header));
    }
  }
  return text;
}

}  // namespace

Result<Curl> Curl::find(const protocol::Launch& launch) {
  const auto program = find_tool(launch, "curl");
  if (!program) {
    return fail(ErrorCode::Unsupported, this_node() + " has no curl", "have it installed there");
  }
  Curl curl;
  curl.environment_ = tool_environment(launch);
  // RHEL 8's curl is too old for these.
  curl.command_ = {*program,         "--disable",
                   "--parallel",     "--parallel-immediate",
                   "--parallel-max", std::to_string(most_at_once),
                   "--version"};
  const bool is_parallel = TRY(run_tool({curl.command_, curl.environment_})).exit_code == 0;
  curl.command_.resize(is_parallel ? curl.command_.size() - 1 : 2);
  curl.command_.insert(curl.command_.end(), {"--config", "-"});
  return curl;
}

Result<Curl::Outcome> Curl::get(const std::vector<Download>& downloads,
                                const std::function<void()>& on_news) const {
  TimePoint next_news = now() + 1s;
  const ToolEnd end = TRY(run_tool({.arguments = command_,
                                    .environment = environment_,
                                    .input = configuration_of(downloads),
                                    .on_line = [&](std::string_view /*line*/) {
                                      if (!on_news || now() < next_news) return;
                                      on_news();
                                      next_news = now() + 1s;
                                    }}));
  Outcome outcome{std::vector<int>(downloads.size())};
  for (const std::string_view line : split(end.output, '\n')) {
    const auto words = split(line, ' ');
    const auto index = words.size() == 2 ? parse_integer(words[0]) : std::nullopt;
    if (!index || *index < 0 || *index >= std::ssize(downloads)) continue;
    outcome.statuses[static_cast<std::size_t>(*index)] =
        static_cast<int>(parse_integer(words[1]).value_or(0));
  }
  constexpr std::string_view lead = "curl: ";
  if (const auto at = end.errors.find(lead); at != std::string::npos) {
    const std::string rest = end.errors.substr(at + lead.size());
    outcome.complaint = printable(rest.substr(0, rest.find_first_of("\r\n")));
  } else if (end.exit_code != 0) {
    outcome.complaint = formatted("curl exited with code {}", end.exit_code);
  }
  return outcome;
}

}  // namespace drover::runner::sources
