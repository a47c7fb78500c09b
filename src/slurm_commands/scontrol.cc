#include "slurm_commands/views/scontrol.h"

#include <fcntl.h>

#include "base/text.h"
#include "os/file.h"
#include "slurm_commands/views/conventions.h"

namespace drover::slurm_commands {
namespace scontrol_verbs {

bool abbreviates(std::string_view word, std::string_view keyword, std::size_t least) {
  return word.size() >= least && to_lower(keyword).starts_with(to_lower(word));
}

int refuse(std::string_view text) {
  print_to_errors(printable(text) + "\n");
  return 1;
}

}  // namespace scontrol_verbs

namespace {

using namespace scontrol_verbs;
using client::Client;

using enum Takes;
constexpr Option options[] = {
    {"all", 'a', nothing, idle},
    {"clusters", 'M', value, idle},
    {"details", 'd', nothing, "show each node's share of a job"},
    {"federation", 0, nothing, idle},
    {"future", 'F', nothing, idle},
    {"help", 'h', nothing, "show this"},
    {"hide", 0, nothing, idle},
    {"local", 0, nothing, idle},
    {"oneliner", 'o', nothing, "one line for each record"},
    {"quiet", 'Q', nothing, "only errors and records"},
    {"sibling", 0, nothing, idle},
    {"uid", 'u', value},
    {"usage", 0, nothing, "show this"},
    {"verbose", 'v', nothing, idle},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
};

constexpr std::string_view usage = R"(scontrol [OPTIONS] COMMAND
  show job|step|node|partition|licenses|config [NAME]
  show hostnames|hostlist|hostlistsorted [HOSTS]
  hold|uhold|release|requeue|requeuehold JOB...
  update JobId=JOB KEY=VALUE...
  update NodeName=NODES State=DRAIN|RESUME [Reason=TEXT]
  write batch_script JOB [FILE|-]
  ping|reconfigure|version
Options:)";

int status_of(const Result<>& outcome, std::string_view lead) {
  if (!outcome) messages.failure(lead, outcome.error());
  return outcome ? 0 : 1;
}

int ping(const Words& /*words*/) {
  const auto status = Client::connect().and_then([](Client client) { return client.status(); });
  print(formatted("Slurmctld(primary) at {} is {}\n",
                  printable(status ? status->value.host : client::this_host()),
                  status ? "UP" : "DOWN"));
  if (!status) messages.explain(status.error());
  return status ? 0 : 1;
}

int reconfigure(const Words& /*words*/) {
  const auto reload = []() -> Result<> {
    auto client = TRY(Client::connect());
    TRY(client.reload());
    return {};
  };
  return status_of(reload(), "slurm_reconfigure error: ");
}

int write_script(const Words& words) {
  const auto ids = parse_job_ids(words.size() > 1 ? words[1] : "");
  if (!abbreviates(words[0], "batch_script", 5) || !ids || ids->size() != 1 || words.size() > 3) {
    return refuse("invalid arguments for keyword:write; give batch_script JOB [FILE]");
  }
  const std::string reference = ids->front().reference();
  const std::string path = words.size() > 2 ? words[2] : formatted("slurm-{}.sh", reference);
  const auto write = [&]() -> Result<> {
    auto client = TRY(Client::connect());
    const std::string script = TRY(client.get(reference))->spec.script;
    if (script.empty()) return fail(ErrorCode::Invalid, "it has no script that you may see");
    if (path == "-") {
      print(script);
      return {};
    }
    const Result<> written =
        os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0666).and_then([&](const Fd& file) {
          return os::write_all(file.get(), script);
        });
    if (!written) return fail(ErrorCode::Invalid, written.error().message);
    print(formatted("batch script for job {} written to {}\n", reference, printable(path)));
    return {};
  };
  return status_of(write(), "job script retrieval failed: ");
}

struct Verb {
  std::string_view name;
  std::size_t least_letters;
  bool takes_words;
  int (*run)(const Words&);
};

constexpr Verb verbs[] = {
    {"hold", 4, true, hold},       {"holdu", 5, true, hold},
    {"uhold", 2, true, hold},      {"release", 3, true, release},
    {"requeue", 3, true, requeue}, {"requeuehold", 8, true, requeue_and_hold},
    {"update", 1, true, update},   {"write", 2, true, write_script},
    {"ping", 3, false, ping},      {"reconfigure", 3, false, reconfigure},
};

}  // namespace

int scontrol(const Words& words) {
  const auto arguments = read_arguments("scontrol", options, words);
  if (!arguments) return 1;
  if (const auto status = answer_at_once(messages, usage, options, *arguments)) return *status;
  if (arguments->operands.empty()) {
    messages.error("no command was given, and Drover's scontrol has no interactive mode");
    messages.hint("`scontrol --help` lists the commands");
    return 1;
  }
  const std::string& word = arguments->operands[0];
  const Words rest(arguments->operands.begin() + 1, arguments->operands.end());
  if (abbreviates(word, "version", 4)) return print_version();
  if (abbreviates(word, "help", 2)) {
    print(help_for(usage, options));
    return 0;
  }
  if (abbreviates(word, "show", 3)) {
    if (rest.empty()) return refuse("too few arguments for keyword:" + word);
    return show(rest,
                {arguments->has("oneliner"), arguments->has("details"), arguments->has("quiet")});
  }
  for (const Verb& verb : verbs) {
    if (!abbreviates(word, verb.name, verb.least_letters)) continue;
    if (verb.takes_words != rest.empty()) return verb.run(rest);
    return refuse(
        formatted("too {} arguments for keyword:{}", rest.empty() ? "few" : "many", word));
  }
  refuse("invalid keyword: " + word);
  messages.hint("`scontrol --help` lists the commands that Drover has");
  return 1;
}

}  // namespace drover::slurm_commands
