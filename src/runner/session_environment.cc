#include "runner/session_environment.h"

#include "base/text.h"
#include "os/file.h"
#include "runner/tool.h"

namespace drover::runner {
namespace {

/// Linux refuses to start a program with a variable of 128Ki, name and all.
constexpr std::size_t longest_command = 127U << 10U;

}  // namespace

void keep_no_history(std::vector<std::string>& environment) {
  // Not /dev/null: a shell of root's may rename a new history file over the old one.
  for (const char* name : {"HISTFILE", "fish_history", "NODE_REPL_HISTORY"}) {
    set_variable(environment, name, "");
  }
  set_variable(environment, "LESSHISTFILE", "-");
}

void offer_command(std::vector<std::string>& environment, const std::vector<std::string>& arguments,
                   const std::string& input_file) {
  if (arguments.empty()) return;
  std::vector<std::string> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) words.push_back(shell_quote(argument));
  if (!input_file.empty()) words.push_back("< " + shell_quote(input_file));
  const std::string line = join(words, " ");
  if (line.size() <= longest_command) set_variable(environment, "DROVER_COMMAND", line);
}

std::string usable_shell(const std::string& own) {
  if (!own.ends_with("nologin") && !own.ends_with("false") && os::exists(own)) return own;
  return os::exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
}

}  // namespace drover::runner
