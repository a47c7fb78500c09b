// The commands that fit Drover into a shell and a system's manual.

#include <filesystem>

#include "base/json.h"
#include "base/mapping.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion/shells.h"
#include "cli/console.h"
#include "cli/manual_pages.h"
#include "os/file.h"

namespace drover::cli {
namespace {

Result<int> print_completion(Invocation& invocation) {
  const std::string& shell = invocation.operands[0];
  const auto script = completion::script_for(shell);
  if (!script) {
    return invocation.misuse("there is no completion for " + quote(shell),
                             "use one of: bash, zsh, fish");
  }
  if (!invocation.json()) return done(print(*script));
  return done(print_line(write_json(Value::map().add("script", Value::of(*script)))));
}

Result<int> write_manual_pages(Invocation& invocation) {
  const std::filesystem::path directory = invocation.operands[0];
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) return fail_errno("cannot make " + directory.string(), error.value());
  std::vector<std::string> paths;
  for (const ManualPage& page : manual_pages(all_sections())) {
    TRY(os::replace_file(paths.emplace_back(directory / page.file), page.roff, 0644));
  }
  if (invocation.json()) {
    return done(print_line(write_json(Value::map().add("pages", to_value(paths)))));
  }
  return done(print_line(
      printable(formatted("{} manual pages are in {}", paths.size(), directory.string()))));
}

}  // namespace

std::vector<Command> shell_commands() {
  return {
      {.name = "completion",
       .usage = "bash|zsh|fish",
       .summary = "Print the script that makes a shell complete Drover's commands",
       .details = "It completes commands, flags and their values, and the names of workloads, "
                  "projects and the like. In zsh, run compinit first.",
       .examples = {"source <(drover completion bash)", "source <(drover completion zsh)",
                    "drover completion fish > ~/.config/fish/completions/drover.fish"},
       .least_operands = 1,
       .most_operands = 1,
       .run = print_completion},
      {.name = "manual-pages",
       .usage = "DIR",
       .summary = "Write a manual page for each command into a directory",
       .details = "It makes the directory if need be, and needs no server.",
       .examples = {"drover manual-pages ~/.local/share/man/man1"},
       .least_operands = 1,
       .most_operands = 1,
       .run = write_manual_pages},
  };
}

}  // namespace drover::cli
