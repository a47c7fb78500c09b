#include "api/file_search.h"

#include "files/line_search.h"

namespace drover::api {
namespace {

constexpr std::size_t longest_text = 1000;
constexpr std::int64_t usual_matches = 100;
constexpr std::int64_t most_matches = 1000;

}  // namespace

std::vector<Parameter> search_parameters() {
  return {{"search", "string", "The text to find"},
          {"matchCase", "boolean", "Whether capitals and small letters differ"},
          {"offset", "integer", "Search onwards from this byte; by default from the first"},
          {"before", "integer", "Search back from this byte instead"},
          {"limit", "integer", "How many lines to give, at most"}};
}

Result<> send_matches(Call& call, files::GrowingFile& file) {
  files::LineSearch search;
  search.text = call.text("search");
  if (search.text.empty() || search.text.size() > longest_text ||
      search.text.find_first_of("\r\n") != std::string::npos) {
    return fail_field("search", formatted("it must be one line of 1 to {} bytes", longest_text),
                      "give the text to find");
  }
  const auto offset = TRY(call.count("offset"));
  const auto before = TRY(call.count("before"));
  if (offset && before) {
    return fail_field("before", "a search goes one way", "give `offset` or `before`, not both");
  }
  search.matches_case = TRY(call.flag("matchCase"));
  search.from = before.value_or(offset.value_or(0));
  search.goes_back = before.has_value();
  search.most_matches = TRY(call.count("limit", most_matches)).value_or(usual_matches);
  return call.reply_json(to_value(TRY(files::search_lines(file, search))));
}

}  // namespace drover::api
