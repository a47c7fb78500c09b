#include <algorithm>
#include <thread>

#include "base/random.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/following.h"
#include "cli/profile_display.h"
#include "cli/run_progress.h"
#include "cli/submission.h"
#include "cli/unit_flags.h"
#include "client/asking.h"

namespace drover::cli {
namespace {

using client::Client;
using ProfileReply = client::Reply<Profile>;

/// Each run has its inputs unpacked.
constexpr Duration submission_time = 10min;

constexpr auto wait_help = "Wait for its end; exit 1 unless every run completed";

std::string path_of(std::string_view id) {
  return "/profiles/" + net::percent_encode(id);
}

/// Takes the one flag that lists sizes, and leaves it its first for the spec's own checks.
Result<> take_sizes(Invocation& invocation, ProfileRequest& request) {
  std::string_view taken;
  for (const auto& [flag, sizes] : {std::pair{"--gpus", &request.gpus},
                                    {"--cpus", &request.cpus},
                                    {"--nodes", &request.nodes}}) {
    for (const std::string& text : invocation.values(flag)) {
      if (text.find('-', 1) == std::string::npos && text.find("..") == std::string::npos) continue;
      return invocation.misuse(formatted("{}: {} is a range", flag, quote(text)),
                               formatted("list the sizes, as in {} 1,2,4", flag));
    }
    std::vector<Milli> listed = TRY(list_flag<Milli>(invocation, flag));
    if (listed.size() < 2) continue;
    if (!taken.empty()) {
      return invocation.misuse(formatted("both {} and {} list sizes", taken, flag),
                               "vary one of them in a profile");
    }
    taken = flag;
    invocation.flags[flag] = {format_milli(listed[0])};
    *sizes = std::move(listed);
  }
  return {};
}

Result<ProfileReply> follow(Client& client, ProfileReply profile) {
  outlast_restarts(client);
  const std::string id = number_text(profile->id);
  if (profile->is_over()) return profile;
  ProgressDisplay display("profile " + id);
  for (Duration pause = 50ms;; pause = std::min(2 * pause, display.interval())) {
    display.show({.runs = profile->runs, .expected_end = profile->expected_end});
    if (profile->is_over()) return profile;
    std::this_thread::sleep_for(pause);
    profile = TRY(client.ask<Profile>({.path = path_of(id)}));
  }
}

Result<> show(Client& client, const Invocation& invocation, const ProfileReply& profile) {
  if (invocation.is_on("--csv")) {
    return client.download({.path = path_of(number_text(profile->id)) + "/points.csv"}, print);
  }
  return invocation.json() ? print_line(profile.json) : print_profile(profile.value);
}

Result<int> wait_and_show(Client& client, const Invocation& invocation, ProfileReply profile) {
  profile = TRY(follow(client, std::move(profile)));
  TRY(show(client, invocation, profile));
  const RunCounts& runs = profile->runs;
  return runs.total > 0 && runs.completed == runs.total ? 0 : 1;
}

Result<int> start(Invocation& invocation) {
  TRY(invocation.not_both("--pools", "--pool"));
  ProfileRequest request{.pools = TRY(list_flag<std::string>(invocation, "--pools")),
                         .repeats = TRY(invocation.number("--repeats", 1)).value_or(1),
                         .together = invocation.is_on("--together")};
  TRY(take_sizes(invocation, request));
  SpecDraft draft = TRY(draft_submission(invocation));
  if (!request.pools.empty()) draft.spec.pools = request.pools;
  Submission submission = TRY(prepare(invocation, std::move(draft)));
  Client& client = submission.client;
  request.spec = submission.draft.spec;

  client::Call call{.method = "POST", .path = "/profiles", .json = to_json(request)};
  if (is_dry_run(invocation)) {
    call.path += "/dry-run";
  } else {
    call.idempotency_key = new_uuid();
  }
  call.timeout = submission_time;
  ProfileReply profile = TRY(reported(client.ask<Profile>(call), submission.draft, invocation));
  if (is_dry_run(invocation)) return done(show(client, invocation, profile));
  const std::string id = number_text(profile->id);
  if (invocation.is_on("--detach")) return done(print_line(invocation.json() ? profile.json : id));
  note(
      formatted("profile {0} goes on if you leave: `drover profile get {0}` shows it, and "
                "`drover profile stop {0}` stops it",
                id));
  return wait_and_show(client, invocation, std::move(profile));
}

Result<int> get(Invocation& invocation) {
  TRY(invocation.not_both("--csv", "--json"));
  Client client = TRY(Client::connect());
  ProfileReply profile = TRY(client.ask<Profile>({.path = path_of(invocation.operands[0])}));
  if (invocation.is_on("--wait")) return wait_and_show(client, invocation, std::move(profile));
  return done(show(client, invocation, profile));
}

Result<int> resume(Invocation& invocation) {
  Client client = TRY(Client::connect());
  const std::string& id = invocation.operands[0];
  client::Call call{.method = "POST", .path = path_of(id) + "/resume"};
  if (invocation.is_on("--failed")) call.query.emplace_back("failedOnly", "true");
  call.idempotency_key = new_uuid();
  call.timeout = submission_time;
  ProfileReply profile = TRY(client.ask<Profile>(call));
  for (const std::string& warning : profile->warnings) warn({.message = warning});
  if (invocation.is_on("--wait")) return wait_and_show(client, invocation, std::move(profile));
  const RunCounts& runs = profile->runs;
  return done(print_line(invocation.json()
                             ? profile.json
                             : formatted("Profile {} has {} to do.", id,
                                         count_of(runs.pending + runs.running, "run"))));
}

Result<int> stop(Invocation& invocation) {
  Client client = TRY(Client::connect());
  const std::string& id = invocation.operands[0];
  const auto profile = TRY(client.ask<Profile>({.method = "POST", .path = path_of(id) + "/stop"}));
  return done(print_line(invocation.json() ? profile.json
                                           : formatted("Profile {} is {}.", id,
                                                       profile->is_over() ? "over" : "stopping")));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  Client client = TRY(Client::connect());
  const auto reply =
      TRY(client.ask<ProfileList>({.path = "/profiles", .query = client::given({}, page)}));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"ID", "NAME", "PROJECT", "USER", "CREATED", "COST", "PROGRESS"});
  for (const Profile& profile : reply->profiles) {
    table.add({number_text(profile.id), profile.name, profile.project, profile.user,
               local_time(profile.created_at), format_money_briefly(profile.cost),
               progress_text(profile)});
  }
  return done(print_page(invocation, std::move(table), page, reply->profiles.size(), reply->total));
}

std::vector<Flag> start_flags() {
  std::vector<Flag> flags{
      {"--pools", "LIST", "The pools to try; by default all of its queue's"},
      {"--repeats", "N", "Run each point this often, and take the median"},
      {"--together", "", "Let the runs run at once, although they may disturb each other"},
      {"--detach", "", "Print the profile's id, and do not wait"},
      {"--dry-run", "", "Submit nothing; show the points, and the most that they can cost"}};
  for (const Flag& flag : submission_flags()) {
    constexpr std::string_view left_out =
        "--dry-run --idempotency-key --array --samples --seed --parallel --max-failures --retries "
        "--hold --singleton";
    if (!is_among(flag.name, left_out)) flags.push_back(flag);
  }
  return flags;
}

}  // namespace

std::vector<Command> profile_commands() {
  return {
      {.name = "profile",
       .usage = "[flags] -- COMMAND... | -f FILE [flags]",
       .summary = "Time a workload over pools and sizes, and show time against cost",
       .details = "One of --gpus, --cpus and --nodes may list sizes. `drover advise --benchmark "
                  "NAME` then goes by its times.",
       .examples =
           {"drover profile --name resnet --pools v100,h100 --gpus 1,2,4 -- python train.py",
            "drover profile -f job.sbatch --nodes 1,2,4 --repeats 3 --dry-run"},
       .flags = start_flags(),
       .takes_argument_vector = true,
       .run = start},
      {.name = "profile get",
       .usage = "ID [--wait] [--csv]",
       .summary = "Show a profile's times, costs and scaling so far",
       .examples = {"drover profile get 3", "drover profile get 3 --csv > scaling.csv"},
       .flags = {{"--wait", "", wait_help}, {"--csv", "", "Print a row for each pool and size"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = get},
      {.name = "profile list",
       .usage = "[flags]",
       .summary = "List your profiles and those of your projects",
       .examples = {"drover profile list"},
       .flags = with_page_flags({}),
       .run = list},
      {.name = "profile resume",
       .usage = "ID [--failed] [--wait]",
       .summary = "Run again what has failed or was stopped in a profile",
       .details = "Each such run is replaced by a new workload, so that its time counts.",
       .examples = {"drover profile resume 3 --failed"},
       .flags = {{"--failed", "", "Only the runs that have failed"}, {"--wait", "", wait_help}},
       .least_operands = 1,
       .most_operands = 1,
       .run = resume},
      {.name = "profile stop",
       .usage = "ID",
       .summary = "Stop all the runs of a profile",
       .examples = {"drover profile stop 3"},
       .least_operands = 1,
       .most_operands = 1,
       .run = stop},
  };
}

}  // namespace drover::cli
