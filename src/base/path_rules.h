#pragma once

// Absolute paths as text. Nothing here looks at a disk.

#include <string_view>
#include <vector>

namespace drover {

/// Whether it is absolute and printable, has no empty, "." or ".." part, and no slash at its end.
bool is_plain_path(std::string_view path);

/// Whether `path` is `directory` or lies below it. Both must be plain.
bool lies_within(std::string_view path, std::string_view directory);

enum class PathAccess { none, read, write };

/// What `roots`, each with `path` and `read_only`, allow of a tree. The innermost one around it
/// decides, but a tree that holds a read-only root is read-only too.
template <class Root>
PathAccess access_to(std::string_view path, const std::vector<Root>& roots) {
  const Root* innermost = nullptr;
  bool holds_read_only = false;
  for (const Root& root : roots) {
    holds_read_only = holds_read_only || (root.read_only && lies_within(root.path, path));
    if (!lies_within(path, root.path)) continue;
    if (innermost == nullptr || root.path.size() > innermost->path.size()) innermost = &root;
  }
  if (innermost == nullptr) return PathAccess::none;
  return innermost->read_only || holds_read_only ? PathAccess::read : PathAccess::write;
}

}  // namespace drover
