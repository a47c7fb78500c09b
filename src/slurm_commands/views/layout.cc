#include "slurm_commands/views/layout.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/text.h"

namespace drover::slurm_commands {
namespace {

constexpr int widest = 10'000;

/// Takes the number that `text` begins with, if it does.
int take_width(std::string_view& text) {
  const std::size_t length = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = length == 0 ? 0 : parse_integer(text.substr(0, length)).value_or(widest);
  text.remove_prefix(length);
  return static_cast<int>(std::min<std::int64_t>(number, widest));
}

bool take(std::string_view& text, char sign) {
  if (!text.starts_with(sign)) return false;
  text.remove_prefix(1);
  return true;
}

template <class Test>
std::optional<std::size_t> field_where(std::span<const Label> labels, const Test& test) {
  const auto found = std::ranges::find_if(labels, test);
  if (found == labels.end()) return std::nullopt;
  return static_cast<std::size_t>(found - labels.begin());
}

std::optional<std::size_t> field_lettered(std::span<const Label> labels, std::string_view text) {
  return field_where(labels, [&](const Label& label) {
    return label.letter != 0 && text.starts_with(label.letter);
  });
}

std::optional<std::size_t> field_named(std::span<const Label> labels, std::string_view name) {
  return field_where(labels, [&](const Label& label) {
    return !name.empty() && to_lower(label.name) == to_lower(name);
  });
}

Layout all_lettered(std::span<const Label> labels) {
  Layout layout;
  for (const std::string_view letters :
       {"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"}) {
    for (std::size_t at = 0; at < letters.size(); ++at) {
      const auto field = field_lettered(labels, letters.substr(at));
      if (field) layout.columns.push_back({.field = *field, .suffix = "|"});
    }
  }
  layout.columns.back().suffix.clear();
  return layout;
}

/// At most `width` bytes, and no part of a character.
void cut(std::string& text, std::size_t width) {
  if (text.size() <= width) return;
  while (width > 0 && utf8_length(std::string_view(text).substr(width)) == 0) --width;
  text.resize(width);
}

void append_padded(std::string& line, const std::string& text, const Column& column) {
  const auto width = static_cast<std::size_t>(column.width);
  const std::string padding(width - std::min(width, text.size()), ' ');
  line += column.is_right ? padding + text : text + padding;
}

int compare(const Cell& a, const Cell& b) {
  if (a.rank == b.rank) return ::strverscmp(a.text.c_str(), b.text.c_str());
  const auto [first, second] = std::pair{a.rank.value_or(INT64_MAX), b.rank.value_or(INT64_MAX)};
  return static_cast<int>(first > second) - static_cast<int>(first < second);
}

}  // namespace

Layout layout_by_letters(std::string_view format, std::span<const Label> labels) {
  if (to_lower(format) == "%all") return all_lettered(labels);
  const auto pieces = split(format, '%');
  Layout layout{.prefix = std::string(pieces[0])};
  for (std::string_view piece : std::span(pieces).subspan(1)) {
    if (piece.empty()) continue;
    const std::string whole(piece);
    Column column{.is_right = take(piece, '.'), .grows = take(piece, '#')};
    const bool is_spaced = take(piece, '-');
    column.width = take_width(piece);
    const auto field = field_lettered(labels, piece);
    if (!field) {
      layout.unknown.emplace_back(piece.substr(0, 1));
      (layout.columns.empty() ? layout.prefix : layout.columns.back().suffix) += whole;
      continue;
    }
    column.field = *field;
    column.suffix = piece.substr(1);
    if (is_spaced && std::exchange(column.width, 0) > 0) column.suffix.insert(0, " ");
    layout.columns.push_back(std::move(column));
  }
  return layout;
}

Layout layout_by_names(std::string_view format, std::span<const Label> labels) {
  if (to_lower(format) == "all") return all_lettered(labels);
  Layout layout;
  for (std::string_view piece : split(format, ',')) {
    if (piece.empty()) continue;
    const std::string_view name = piece.substr(0, piece.find(':'));
    piece.remove_prefix(name.size());
    const auto field = field_named(labels, name);
    if (!field) {
      layout.unknown.emplace_back(name);
      continue;
    }
    Column& column = layout.columns.emplace_back(Column{.field = *field, .width = 20});
    if (!take(piece, ':')) continue;
    column.is_right = take(piece, '.');
    column.width = take_width(piece);
    column.suffix = piece;
  }
  return layout;
}

Layout accounting_layout(std::string_view format, std::span<const Label> labels) {
  Layout layout;
  for (std::string_view piece : split(format, ',')) {
    piece = trim(piece);
    if (piece.empty()) continue;
    const std::string_view name = piece.substr(0, piece.find('%'));
    piece.remove_prefix(name.size());
    take(piece, '%');
    const bool is_left = take(piece, '-');
    const int width = take_width(piece);
    const auto add = [&](std::size_t field) {
      const int usual = labels[field].width;
      layout.columns.push_back({.field = field,
                                .width = width > 0 ? width : std::abs(usual),
                                .is_right = width > 0 ? !is_left : usual > 0});
    };
    const auto begins = [&](const Label& label) {
      return !name.empty() && to_lower(label.name).starts_with(to_lower(name));
    };
    if (to_lower(name) == "all") {
      for (std::size_t field = 0; field < labels.size(); ++field) add(field);
    } else if (const auto exact = field_named(labels, name)) {
      add(*exact);
    } else if (const auto first = field_where(labels, begins)) {
      add(*first);
    } else {
      layout.unknown.emplace_back(name);
    }
  }
  return layout;
}

Result<std::vector<std::size_t>> sorted_rows(const Sheet& sheet, std::string_view keys) {
  struct Key {
    bool is_falling;
    std::vector<Cell> cells;
  };
  std::vector<Key> known;
  for (; !keys.empty(); keys.remove_prefix(1)) {
    if (keys[0] == ',' || keys[0] == '+' || keys[0] == '#') continue;
    const bool is_falling = take(keys, '-');
    const auto field = field_lettered(sheet.labels, keys);
    if (!field) {
      return fail(ErrorCode::Invalid, formatted("Invalid sort specification: {}", keys),
                  "sort by the letters of --format, as in --sort=P,-t");
    }
    Key& key = known.emplace_back(Key{is_falling});
    key.cells.reserve(sheet.rows);
    for (std::size_t row = 0; row < sheet.rows; ++row) key.cells.push_back(sheet.cell(row, *field));
  }
  std::vector<std::size_t> order(sheet.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    for (const Key& key : known) {
      const int sign = compare(key.cells[a], key.cells[b]);
      if (sign != 0) return key.is_falling ? sign > 0 : sign < 0;
    }
    return a < b;
  });
  return order;
}

std::string table_text(const Sheet& sheet, Layout layout, std::span<const std::size_t> order,
                       bool with_header) {
  for (Column& column : layout.columns) {
    if (!column.grows) continue;
    std::size_t width = sheet.labels[column.field].header.size();
    for (const std::size_t row : order) {
      width = std::max(width, printable(sheet.cell(row, column.field).text).size());
    }
    column.width = std::max(column.width, static_cast<int>(width));
  }
  std::string text;
  const auto add_line = [&](const auto& cell_of) {
    text += layout.prefix;
    for (const Column& column : layout.columns) {
      const Cell cell = cell_of(column.field);
      std::string shown = printable(cell.text);
      if (column.width > 0 && !cell.is_never_cut)
        cut(shown, static_cast<std::size_t>(column.width));
      append_padded(text, shown, column);
      text += column.suffix;
    }
    text += '\n';
  };
  if (with_header)
    add_line([&](std::size_t field) { return Cell(std::string(sheet.labels[field].header)); });
  for (const std::size_t row : order) {
    add_line([&](std::size_t field) { return sheet.cell(row, field); });
  }
  return text;
}

std::string accounting_text(const Sheet& sheet, const Layout& layout, bool with_header,
                            const std::optional<Delimiting>& delimiting) {
  std::string text;
  const auto add_line = [&](bool marks_cuts, const auto& text_of) {
    for (const Column& column : layout.columns) {
      std::string shown = printable(text_of(column));
      if (delimiting) {
        text += shown;
        if (delimiting->ends_lines || &column != &layout.columns.back()) {
          text += delimiting->delimiter;
        }
        continue;
      }
      const auto width = static_cast<std::size_t>(column.width);
      if (shown.size() > width) {
        cut(shown, marks_cuts ? width - 1 : width);
        if (marks_cuts) shown += '+';
      }
      append_padded(text, shown, column);
      text += ' ';
    }
    text += '\n';
  };
  if (with_header) {
    add_line(false, [&](const Column& column) { return sheet.labels[column.field].name; });
  }
  if (with_header && !delimiting) {
    add_line(false, [](const Column& column) {
      return std::string(static_cast<std::size_t>(column.width), '-');
    });
  }
  for (std::size_t row = 0; row < sheet.rows; ++row) {
    add_line(true, [&](const Column& column) { return sheet.cell(row, column.field).text; });
  }
  return text;
}

}  // namespace drover::slurm_commands
