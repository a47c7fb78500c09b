// What Slurm's sacct prints with -P or -p.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/trace/readers.h"
#include "model/limits.h"

namespace drover::formats::trace {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr auto how_to_export =
    "export with: TZ=UTC sacct -a -X -P -S now-30days -o "
    "JobID,User,Account,Partition,State,Submit,Start,ElapsedRaw,Timelimit,AllocTRES";

/// A number with K, M, G, T or P for a power of 1024, in units of 1024 to the power `unit`.
std::optional<std::int64_t> parse_scaled(std::string_view text, int unit, std::int64_t most) {
  const auto letter = text.empty() ? npos : std::string_view("KMGTP").find(text.back());
  if (letter != npos) text.remove_suffix(1);
  const auto number = parse_number(text);
  if (!(number >= 0)) return std::nullopt;
  const int power = letter == npos ? 0 : static_cast<int>(letter) + 1 - unit;
  const double scaled = std::ceil(std::ldexp(*number, 10 * power));
  if (scaled > static_cast<double>(most)) return std::nullopt;
  return std::llround(scaled);
}

/// [DAYS-]HH:MM:SS or MM:SS.
Result<std::optional<Duration>> clock_in(const Row& row, Names column) {
  if (row.is_blank(column)) return std::nullopt;
  const std::string_view text = row.text(column);
  const auto dash = text.find('-');
  const auto days = dash == npos ? 0 : parse_number(text.substr(0, dash));
  const auto fields = split(dash == npos ? text : text.substr(dash + 1), ':');
  bool is_valid = days && (fields.size() == 3 || (fields.size() == 2 && dash == npos));
  double seconds = 0;
  for (const std::string_view field : fields) {
    const auto number = parse_number(field);
    is_valid = is_valid && number >= 0;
    seconds = seconds * 60 + number.value_or(0);
  }
  const std::chrono::duration<double> total(seconds + days.value_or(0) * 24 * 3600);
  if (is_valid && total <= longest_duration) return std::chrono::round<Duration>(total);
  return row.refuse(column, "is not a duration such as 1-02:30:00", how_to_export);
}

Result<std::optional<Duration>> time_limit_in(const Row& row) {
  const std::string word = to_lower(row.text({"Timelimit", "TimelimitRaw"}));
  if (word == "unlimited" || word == "partition_limit" || word == "invalid") return std::nullopt;
  std::optional<Duration> limit;
  if (row.header.has({"Timelimit"})) {
    limit = TRY(clock_in(row, {"Timelimit"}));
  } else {
    limit = TRY(row.count({"TimelimitRaw"}, longest_duration / 1min)).value_or(0) * 1min;
  }
  return limit > 0s ? limit : std::nullopt;
}

/// Of all of a job's nodes together.
struct Totals {
  std::int64_t nodes = 0;
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
  std::int64_t typed_gpus = 0;  ///< The same GPUs again, by model.
  std::int64_t mebibytes = 0;
  Licenses licenses;
};

/// "cpu=4,gres/gpu=2,gres/gpu:a100=2,mem=400M,node=1".
Result<Totals> tres_in(const Row& row, Names column) {
  Totals totals;
  if (row.is_blank(column)) return totals;
  for (const std::string_view item : split(row.text(column), ',')) {
    const auto equals = item.find('=');
    const std::string_view name = trim(item.substr(0, equals));
    const auto add_to = [&](std::int64_t& total, int unit, std::int64_t most) {
      const auto amount = parse_scaled(item.substr(equals + 1), unit, most - total);
      total += amount.value_or(0);
      return amount.has_value();
    };
    bool is_valid = equals != npos;
    if (name == "node") is_valid = add_to(totals.nodes, 0, limits::nodes);
    if (name == "cpu") is_valid = add_to(totals.cpus, 0, largest_count);
    if (name == "mem") is_valid = add_to(totals.mebibytes, 2, most_mebibytes);
    if (name == "gres/gpu") is_valid = add_to(totals.gpus, 0, largest_count);
    if (name.starts_with("gres/gpu:")) is_valid = add_to(totals.typed_gpus, 0, largest_count);
    if (name.starts_with("license/")) {
      is_valid = add_to(totals.licenses[std::string(name.substr(8))], 0, largest_count);
    }
    if (!is_valid) {
      return row.refuse(column, formatted("has no sensible amount for {}", quote(name)),
                        "mend or remove the line");
    }
  }
  return totals;
}

Result<> fill_in(std::int64_t& total, const Row& row, Names columns, std::int64_t most) {
  if (total > 0 || row.is_blank(columns)) return {};
  const auto amount = parse_scaled(row.text(columns), 0, most);
  if (!amount) {
    return row.refuse(columns, formatted("is not a number from 0 to {}", most),
                      "mend or remove the line");
  }
  total = *amount;
  return {};
}

/// Shares the totals equally between the nodes, rounding up.
void set_resources(TraceJob& job, Totals totals) {
  if (totals.nodes > 0) job.pods = static_cast<int>(totals.nodes);
  const auto each = [nodes = job.pods.value_or(1)](std::int64_t total) {
    return (total + nodes - 1) / nodes;
  };
  if (totals.gpus > 0) job.resources.gpus = whole(each(totals.gpus));
  if (totals.cpus > 0) job.resources.cpus = Milli{each(whole(totals.cpus).count)};
  if (totals.mebibytes > 0) job.resources.memory = mebibytes(each(totals.mebibytes));
  job.resources.licenses = std::move(totals.licenses);
}

Result<> read_row(const Row& row, Trace& trace) {
  const std::string_view id = row.text({"JobID", "JobIDRaw"});
  if (id.find('.') != npos) return skip(trace, Skip::step);

  const auto submitted = TRY(row.time({"Submit"}));
  const auto started = TRY(row.time({"Start"}));
  const auto ended = TRY(row.time({"End"}));
  if (!row.is_blank({"ElapsedRaw"}) && !parse_integer(row.text({"ElapsedRaw"}))) {
    return row.refuse({"ElapsedRaw"}, "is not a whole number of seconds", how_to_export);
  }
  auto ran = TRY(row.seconds({"ElapsedRaw"}));
  if (!ran) ran = TRY(clock_in(row, {"Elapsed"}));
  if (!ran && started && ended >= started) ran = *ended - *started;

  // Slurm before 22.05 gives a job that was cancelled while it waited that moment as its start.
  const std::string_view state = row.text({"State"});
  const bool got_nothing = state.starts_with("CANCELLED") ||
                           (row.header.has({"AllocTRES"}) && row.is_blank({"AllocTRES"}));
  if (state == "PENDING" || (row.header.has({"Start"}) && !started) || (ran == 0s && got_nothing)) {
    return skip(trace, Skip::never_started);
  }
  if (state == "RUNNING" || state == "SUSPENDED" || (row.header.has({"End"}) && !ended)) {
    return skip(trace, Skip::not_ended);
  }
  if (!submitted) return skip(trace, Skip::no_submit_time);
  if (!ran) return skip(trace, Skip::no_run_time);

  Totals totals = TRY(tres_in(row, {row.is_blank({"AllocTRES"}) ? "ReqTRES" : "AllocTRES"}));
  if (totals.gpus == 0) totals.gpus = totals.typed_gpus;
  TRY(fill_in(totals.cpus, row, {"AllocCPUS", "NCPUS", "ReqCPUS"}, largest_count));
  TRY(fill_in(totals.nodes, row, {"NNodes", "AllocNodes"}, limits::nodes));
  if (totals.cpus == 0 && totals.gpus == 0) return skip(trace, Skip::no_resources);

  TraceJob job{.id = std::string(id),
               .group = std::string(row.text({"Account"})),
               .user = std::string(row.text({"User", "UID"})),
               .queue = std::string(row.text({"Partition"})),
               .submitted = *submitted,
               .started = started,
               .run_time = *ran,
               .time_limit = TRY(time_limit_in(row))};
  set_resources(job, std::move(totals));
  return add_job(trace, std::move(job));
}

}  // namespace

Reading read_sacct(std::string_view text) {
  const auto header =
      find_header(text, {"JobID", "JobIDRaw", "JobName", "Submit", "Start", "Elapsed", "ElapsedRaw",
                         "State", "Partition", "AllocTRES", "ReqTRES"});
  if (!header) {
    const std::string_view first = trim(text).substr(0, trim(text).find('\n'));
    const bool is_padded = first.find("JobID ") != npos;
    if (!is_padded && std::ranges::count(first, '|') < 2) return std::nullopt;
    return fail(ErrorCode::Invalid,
                is_padded ? "this is sacct's output without -P, which cuts values short"
                          : "this looks like sacct's output without its header",
                how_to_export);
  }
  TRY(require(*header, {"JobID", "JobIDRaw"}, how_to_export));
  TRY(require(*header, {"Submit"}, how_to_export));
  if (!header->has({"Start"}) || !header->has({"End"})) {
    TRY(require(*header, {"ElapsedRaw", "Elapsed"}, how_to_export));
  }
  TRY(require(*header, {"AllocTRES", "ReqTRES", "AllocCPUS", "NCPUS", "ReqCPUS"}, how_to_export));

  Trace trace{.format = TraceFormat::sacct};
  if (!header->has({"AllocTRES", "ReqTRES"})) {
    trace.warnings.emplace_back("there is no column AllocTRES, so no job has GPUs or memory");
  }
  TRY(for_each_row(*header, {"JobName", "Comment", "Constraints", "SubmitLine", "WorkDir"},
                   [&](const Row& row) { return read_row(row, trace); }));
  return trace;
}

}  // namespace drover::formats::trace
