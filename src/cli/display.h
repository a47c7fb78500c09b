#pragma once

// How the parts of a report read in a table or a page.

#include "cli/command.h"
#include "cli/table.h"
#include "client/client.h"

namespace drover::cli {

Cell phase_cell(Phase phase);
std::string reason_text(const Standing& standing);

/// "Failed (NonZeroExit): the message".
std::string standing_text(const Standing& standing);

/// To the second, in the local zone; "" for no time.
std::string local_time(std::optional<TimePoint> time);

/// The two largest units: "3h5m".
std::string rough_duration(Duration duration);
std::string rough_seconds(double seconds);

/// From start to finish, or to now; "" if it has not started.
std::string running_time(const Standing& standing);

std::string number_text(std::optional<std::int64_t> number);
std::string numbers_text(const std::vector<int>& numbers);
std::string command_text(const WorkloadSpec& spec);
std::string labels_text(const WorkloadSpec& spec);

/// "2 GPUs, 8 CPUs, 64Gi".
std::string resources_text(const Resources& resources);

/// Names and values, one to a line. Those with no value are left out.
using Facts = std::vector<std::pair<std::string_view, Cell>>;
Result<> print_facts(const Facts& facts);

void show_warnings(const std::vector<std::string>& warnings);

/// `flags`, with --limit, --offset and --no-headers.
std::vector<Flag> with_page_flags(std::vector<Flag> flags);
Result<client::Page> page_of(Invocation& invocation);

/// Prints one page of a list, and says on standard error if there is more.
Result<> print_page(const Invocation& invocation, Table table, const client::Page& page,
                    std::size_t shown, std::int64_t total);

}  // namespace drover::cli
