#include "assets/catalogue.h"

#include <algorithm>

#include "assets/shipped_software.h"
#include "base/text.h"
#include "store/catalogue.h"

namespace drover::assets {
namespace {

/// Null if there is none.
Result<const Software*> find_shipped(const std::string& name) {
  const Result<std::vector<Software>>& shipped = shipped_software();
  if (!shipped) return fail(shipped.error());
  const auto found = std::ranges::find(*shipped, name, &Software::name);
  return found == shipped->end() ? nullptr : &*found;
}

Result<Software> as_added(Software entry) {
  entry.source =
      TRY(find_shipped(entry.name)) == nullptr ? SoftwareSource::added : SoftwareSource::overriding;
  return entry;
}

}  // namespace

Result<std::vector<Software>> Catalogue::list() const {
  std::vector<Software> entries = TRY(shipped_software());
  std::vector<Software> added =
      TRY(store_.read([](store::Database& database) { return store::list_software(database); }));
  entries.reserve(entries.size() + added.size());
  for (Software& entry : added) {
    std::erase_if(entries, [&](const Software& other) { return other.name == entry.name; });
    entries.push_back(TRY(as_added(std::move(entry))));
  }
  std::ranges::sort(entries, {}, &Software::name);
  return entries;
}

Result<std::optional<Software>> Catalogue::find(const std::string& name) const {
  std::optional<Software> added = TRY(
      store_.read([&](store::Database& database) { return store::find_software(database, name); }));
  if (added) return TRY(as_added(std::move(*added)));
  const Software* shipped = TRY(find_shipped(name));
  if (shipped == nullptr) return std::nullopt;
  return *shipped;
}

Result<Software> Catalogue::get(const std::string& name) const {
  if (std::optional<Software> entry = TRY(find(name))) return std::move(*entry);
  const std::vector<Software> entries = TRY(list());
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &Software::name);
  const auto close = nearest(name, names);
  return fail(ErrorCode::NotFound, "the catalogue has no entry " + quote(name),
              close ? formatted("did you mean {}?", *close) : "see `drover software list`");
}

Result<Software> Catalogue::put(Software entry) const {
  TRY(store_.write(
      [&](store::Database& database) { return store::put_software(database, entry); }));
  return as_added(std::move(entry));
}

Result<> Catalogue::remove(const std::string& name) const {
  if (TRY(get(name)).source == SoftwareSource::shipped) {
    return fail(ErrorCode::Conflict, formatted("{} is shipped with Drover, and stays", name),
                "to change it, add an entry of the same name with `drover software add`");
  }
  return store_.write([&](store::Database& database) -> Result<> {
    TRY(store::remove_software(database, name));
    return {};
  });
}

}  // namespace drover::assets
