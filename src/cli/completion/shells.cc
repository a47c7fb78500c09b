#include "cli/completion/shells.h"

#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "cli/completion/bash_line.h"
#include "cli/completion/candidates.h"
#include "cli/console.h"

namespace drover::cli::completion {
namespace {

constexpr unsigned patience_seconds = 2;

// Not compgen -W, which would expand the names.
constexpr std::string_view bash_script = R"script(# Completion of drover for bash.
_drover() {
  local kind line
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r line; do COMPREPLY+=("$line"); done
  } < <("${1/#\~\//$HOME/}" __complete bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    stems) compopt -o nospace ;;
  esac
}
complete -F _drover drover
)script";

constexpr std::string_view zsh_script = R"script(#compdef drover
# Completion of drover for zsh.
_drover() {
  local line word program=${(Q)words[1]} typed=$PREFIX
  local -a reply_lines described options
  [[ $compstate[quote] == \' ]] || typed=${(Q)typed}
  reply_lines=("${(@f)$("${program/#\~\//$HOME/}" __complete words \
    "${(@Q)words[2,CURRENT-1]}" "$typed" 2>/dev/null)}")
  case $reply_lines[1] in
    files)
      compset -P 1 '--[^=]#='
      _files
      return
      ;;
    stems) options=(-S '') ;;
  esac
  for line in "${(@)reply_lines[2,-1]}"; do
    word=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}
    line=${line#*$'\t'}
    described+=("$word${line:+:$line}")
  done
  _describe drover described "${options[@]}"
}

# From a directory of $fpath, this file is the function's first call.
if [[ $funcstack[1] == _drover ]]; then
  _drover "$@"
else
  compdef _drover drover
fi
)script";

constexpr std::string_view fish_script = R"script(# Completion of drover for fish.
function __drover_offers_words
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    command -q -- $program; or return 1
    set -e words[1]
    set -l reply (command $program __complete words $words "$typed" 2>/dev/null)
    set -g __drover_words $reply[2..]
    test "$reply[1]" != files
end

complete -c drover -e
complete -c drover -n __drover_offers_words -f -a '$__drover_words'
)script";

/// One limit for every step: a name server, a connection and a reply may each hang.
void end_silently_after(unsigned seconds) {
  std::signal(SIGALRM, [](int /*number*/) { ::_exit(0); });
  ::alarm(seconds);
}

std::string kind_line(const Offer& offer) {
  if (offer.kind == Offer::Kind::files) return "files\n";
  return offer.kind == Offer::Kind::stems ? "stems\n" : "words\n";
}

std::string answer_for_bash(const std::vector<Section>& sections, std::string_view line,
                            std::string_view piece) {
  if (!line.ends_with(piece)) return "";
  std::vector<std::string> words = read_bash_line(line).words;
  words.erase(words.begin());
  // Readline takes a word to begin after =, : or an open quote, and keeps what is before that.
  const BashLine kept = read_bash_line(line.substr(0, line.size() - piece.size()));
  const std::string& stem = kept.words.back();
  const Offer offer = offer_for(sections, std::move(words));
  std::string text = kind_line(offer);
  for (const Candidate& candidate : offer.candidates) {
    if (!candidate.word.starts_with(stem)) continue;
    text += quoted_for_bash(candidate.word.substr(stem.size()), kept.open_quote) + '\n';
  }
  return text;
}

}  // namespace

std::optional<std::string_view> script_for(std::string_view shell) {
  if (shell == "bash") return bash_script;
  if (shell == "zsh") return zsh_script;
  if (shell == "fish") return fish_script;
  return std::nullopt;
}

Result<> answer(const std::vector<Section>& sections, std::vector<std::string> request) {
  end_silently_after(patience_seconds);
  std::string text;
  if (request.size() == 3 && request[0] == "bash") {
    text = answer_for_bash(sections, request[1], request[2]);
  } else if (!request.empty() && request[0] == "words") {
    request.erase(request.begin());
    const Offer offer = offer_for(sections, std::move(request));
    text = kind_line(offer);
    for (const Candidate& candidate : offer.candidates) {
      text += formatted("{}\t{}\n", candidate.word, candidate.description);
    }
  }
  ::alarm(0);  // Half a name must not be offered.
  return print(text);
}

}  // namespace drover::cli::completion
