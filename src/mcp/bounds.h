#pragma once

// Keeps replies small enough for a model to read. Sizes are those of JSON.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace drover::mcp {

inline constexpr std::size_t largest_reply = std::size_t{32} * 1024;

/// What the bulk of a reply may take: its page of text, or its spec.
inline constexpr std::size_t largest_piece = std::size_t{24} * 1024;

/// The beginning or the end of `text`, in at most `most` bytes, and cut between characters.
std::string_view head_of(std::string_view text, std::size_t most);
std::string_view tail_of(std::string_view text, std::size_t most);

/// A record in at most `most` bytes, which is 4 KiB or more. Its largest texts and lists are cut,
/// and the fields that had them are named in `truncated`.
Value fitted(Value record, std::size_t most = largest_reply);

/// How many of the first of these records fit in `room`, each of them fitted.
std::size_t fit_records(std::vector<Value>& records, std::size_t room);

/// `heading`, with as many of `records` under `name` as fit, then `total` and `nextOffset`.
/// `offset` is that of the first record.
Value page_reply(Value heading, std::string_view name, std::vector<Value> records,
                 std::int64_t offset, std::int64_t total);

/// `end`, or null if nothing follows it.
Value next_offset(std::int64_t end, std::int64_t total);

}  // namespace drover::mcp
