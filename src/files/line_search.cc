#include "files/line_search.h"

#include <algorithm>
#include <cstring>

namespace drover::files {
namespace {

constexpr char escape = '\x1b';
constexpr std::size_t context_size = 200;
constexpr std::size_t npos = std::string_view::npos;

/// Of the sequence that `raw` begins with. None goes past the end of its line.
std::size_t escape_length(std::string_view raw) {
  const auto past = [&](std::size_t at, char lowest, char highest) {
    while (at < raw.size() && raw[at] >= lowest && raw[at] <= highest) ++at;
    return at;
  };
  if (raw.size() > 1 && std::string_view("]PX^_").find(raw[1]) != npos) {
    const std::size_t end = std::min(raw.find_first_of("\a\x1b\n", 2), raw.size());
    return raw.substr(end).starts_with('\a') ? end + 1 : end;
  }
  const std::size_t last = raw.substr(1).starts_with('[') ? past(2, ' ', '?') : past(1, ' ', '/');
  return last < raw.size() && raw[last] >= '0' && raw[last] <= '~' ? last + 1 : last;
}

std::string without_escapes(std::string_view raw) {
  std::string shown;
  shown.reserve(raw.size());
  for (std::size_t at = raw.find(escape); at != npos; at = raw.find(escape)) {
    shown += raw.substr(0, at);
    raw.remove_prefix(at + escape_length(raw.substr(at)));
  }
  shown += raw;
  return shown;
}

/// Where `raw` has the byte that is at `position` once its escapes are gone.
std::size_t raw_position(std::string_view raw, std::size_t position) {
  for (std::size_t at = 0;;) {
    const std::size_t plain = std::min(raw.find(escape, at), raw.size()) - at;
    if (position < plain) return at + position;
    position -= plain;
    at += plain + escape_length(raw.substr(at + plain));
  }
}

std::string comparable(std::string text, const LineSearch& search) {
  if (search.matches_case) return text;
  for (char& c : text) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  return text;
}

bool has(std::string_view text, std::string_view sought) {
  return ::memmem(text.data(), text.size(), sought.data(), sought.size()) != nullptr;
}

/// The part of a line between two carriage returns that has `position`, or as much as is near it.
std::string excerpt(std::string_view line, std::size_t position, std::size_t length) {
  const std::size_t first = position - std::min(position, context_size);
  line = line.substr(first, position - first + length + context_size);
  line = line.substr(0, line.find_first_of("\r\n", position - first));
  const std::size_t overwritten = line.rfind('\r');
  return std::string(overwritten == npos ? line : line.substr(overwritten + 1));
}

struct Block {
  std::int64_t start = 0;
  std::string bytes;
  std::int64_t next = 0;  ///< Where the search goes on.
};

/// Whole lines. The pieces of one that is too long overlap, so that no match is cut in two.
Result<Block> read_block(GrowingFile& file, const LineSearch& search, std::int64_t from,
                         std::int64_t size) {
  const std::int64_t start =
      search.goes_back ? std::max<std::int64_t>(0, from - search.block_size) : from;
  const std::int64_t end = search.goes_back ? from : std::min(size, from + search.block_size);
  Block block{.start = start, .bytes = {}, .next = search.goes_back ? start : end};
  file.seek(start);
  while (std::ssize(block.bytes) < end - start) {
    const std::string more = TRY(file.read(end - start - std::ssize(block.bytes)));
    block.bytes += more;
    if (more.empty() || file.offset() != start + std::ssize(block.bytes)) {
      return fail(ErrorCode::Conflict, "the file has shrunk during the search", "search again");
    }
  }
  const std::int64_t overlap = std::ssize(search.text) - 1;
  if (search.goes_back && start > 0) {
    const std::size_t cut = block.bytes.find('\n');
    const bool is_one_line = cut == npos || cut + 1 == block.bytes.size();
    if (!is_one_line) block.bytes.erase(0, cut + 1);
    block.start = end - std::ssize(block.bytes);
    block.next = block.start + (is_one_line ? overlap : 0);
  } else if (!search.goes_back && end < size) {
    const std::size_t cut = block.bytes.rfind('\n');
    if (cut != npos) block.bytes.resize(cut + 1);
    block.next = start + std::ssize(block.bytes) - (cut == npos ? overlap : 0);
  }
  return block;
}

/// Adds the block's matches, and gives the place where the search goes on.
std::int64_t search_block(const Block& block, const LineSearch& search,
                          std::vector<LineMatch>& matches) {
  const std::string sought = comparable(search.text, search);
  if (!has(comparable(without_escapes(block.bytes), search), sought)) return block.next;
  for (std::string_view rest = block.bytes; !rest.empty();) {
    std::string_view raw;
    if (search.goes_back) {
      const std::size_t before = rest.substr(0, rest.size() - 1).rfind('\n');
      raw = rest.substr(before == npos ? 0 : before + 1);
      rest.remove_suffix(raw.size());
    } else {
      raw = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest.remove_prefix(raw.size());
    }
    const std::string shown = without_escapes(raw);
    const std::size_t found = comparable(shown, search).rfind(sought);
    if (found == npos) continue;
    const std::int64_t start = block.start + (raw.data() - block.bytes.data());
    matches.push_back({start + static_cast<std::int64_t>(raw_position(raw, found)),
                       excerpt(shown, found, sought.size())});
    if (std::ssize(matches) >= search.most_matches && !rest.empty()) {
      return search.goes_back ? start : start + std::ssize(raw);
    }
  }
  return block.next;
}

}  // namespace

Result<MatchList> search_lines(GrowingFile& file, const LineSearch& search) {
  MatchList list;
  list.size = TRY(file.size());
  const std::int64_t first = std::min(search.from, list.size);
  const std::int64_t last = search.goes_back ? 0 : list.size;
  for (std::int64_t at = first; at != last;) {
    if (std::ssize(list.matches) >= search.most_matches ||
        std::max(at - first, first - at) >= search.most_bytes) {
      list.next = at;
      break;
    }
    at = search_block(TRY(read_block(file, search, at, list.size)), search, list.matches);
  }
  return list;
}

}  // namespace drover::files
