#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/prompt.h"
#include "os/file.h"

namespace drover::cli {
namespace {

/// Stops reading once it is too large to be a secret, even without a line end.
Result<std::string> read_value(int input) {
  std::string value;
  std::array<char, 8192> buffer;
  while (std::ssize(value) <= limits::secret.count + 2) {
    const auto count = TEMP_FAILURE_RETRY(::read(input, buffer.data(), buffer.size()));
    if (count < 0) return fail_errno("cannot read the value");
    if (count == 0) break;
    value.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return value;
}

/// Linux cuts a long line short without a word, and the rest of a pasted key would go to the shell.
Result<std::string> ask_for_value(const std::string& name) {
  constexpr std::size_t cut_at = 4095;
  constexpr int pasting_milliseconds = 50;
  std::string line = TRY(prompt_secret("Value of " + name));
  pollfd more{STDIN_FILENO, POLLIN, 0};
  if (line.size() < cut_at && ::poll(&more, 1, pasting_milliseconds) <= 0) return line;
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  return fail(ErrorCode::Invalid, "that is more than one line, or too long to type",
              "give it with --from-file, or on standard input");
}

Result<std::string> value_for(const Invocation& invocation) {
  if (invocation.has("--from-file")) {
    const Fd file = TRY(os::open_file(invocation.value("--from-file"), O_RDONLY));
    return read_value(file.get());
  }
  if (is_interactive()) return ask_for_value(invocation.operands[0]);
  const std::string value = TRY(read_value(STDIN_FILENO));
  std::string_view line = value;
  if (line.ends_with('\n')) line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
  return printable(line) == line ? std::string(line) : value;
}

/// A token with such bytes fails where it is used, and by then nobody can look at it.
void warn_of_unseen_bytes(std::string_view value) {
  const DecodedText decoded = decode_text(value);
  const std::string_view line = trim(decoded.text);
  if (line == value || line.empty() || printable(line) != line) return;
  const bool is_encoding = decoded.was_utf16 || decoded.had_byte_order_mark;
  warn({.message = is_encoding ? "the value is kept with its byte order mark, or as UTF-16"
                               : "the value is kept with the spaces or line ends around it",
        .hint = "if that is not meant, set it again by typing or pasting it"});
}

/// An empty one, as from an unset variable, must not mean the caller's own.
Result<std::string> project_in(Invocation& invocation) {
  std::string project = invocation.value("--project");
  if (!project.empty() || !invocation.has("--project")) return project;
  return invocation.misuse("--project is empty", "name a project, or leave it out for your own");
}

Result<int> set(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  if (invocation.operands.size() > 1 || name.find('=') != std::string::npos) {
    return invocation.misuse(
        "a value is never an argument, since others can see those",
        "give only the name, and type the value, pipe it in or use --from-file");
  }
  TRY(check_secret_name("name", name));
  const std::string project = TRY(project_in(invocation));
  auto client = TRY(client::Client::connect());
  const std::string value = TRY(value_for(invocation));
  const auto reply = TRY(client.set_secret(project, name, value));
  warn_of_unseen_bytes(value);
  return done(print_line(invocation.json() ? reply.json : formatted("Secret {} is set.", name)));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client.secrets(invocation.value("--project"), page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NAME", "OWNER", "UPDATED", "BY"});
  for (const SecretReport& secret : reply->secrets) {
    table.add({secret.name,
               secret.project ? "project " + *secret.project : secret.user.value_or(""),
               local_time(secret.updated_at), secret.updated_by});
  }
  return done(print_page(invocation, std::move(table), page, reply->secrets.size(), reply->total));
}

Result<int> remove(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const std::string project = TRY(project_in(invocation));
  auto client = TRY(client::Client::connect());
  const std::string reply = TRY(client.delete_secret(project, name));
  return done(print_line(invocation.json() ? reply : formatted("Secret {} is deleted.", name)));
}

}  // namespace

std::vector<Command> secret_commands() {
  const Flag of_project{"--project", "NAME", "A project's, not your own; administrators only", 'p'};
  return {
      {.name = "secret set",
       .usage = "NAME [flags]",
       .summary = "Keep a value, encrypted, for workloads to use",
       .details = "It is asked for without echo, or read from standard input, where a single line "
                  "loses its line end. It is never shown again. A workload gets it with --secret "
                  "or --secret-file.",
       .examples = {"drover secret set my-hf-token",
                    "drover secret set deploy-key --from-file id_ed25519"},
       .flags = {{"--from-file", "PATH", "Take the value from a file, byte for byte"}, of_project},
       .least_operands = 1,
       .most_operands = any_number,
       .run = set},
      {.name = "secret list",
       .usage = "[flags]",
       .summary = "List your secrets and your projects', without values",
       .examples = {"drover secret list"},
       .flags = with_page_flags({{"--project", "NAME", "Only this project's", 'p'}}),
       .run = list},
      {.name = "secret delete",
       .usage = "NAME [flags]",
       .summary = "Delete a secret; running pods keep what they have",
       .examples = {"drover secret delete my-hf-token"},
       .flags = {of_project},
       .least_operands = 1,
       .most_operands = 1,
       .run = remove},
  };
}

}  // namespace drover::cli
