#include "app/backup.h"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>

#include "app/home_lock.h"
#include "auth/vault.h"
#include "base/random.h"
#include "base/text.h"
#include "client/client.h"
#include "engines/kubernetes/server_name.h"
#include "formats/archive.h"
#include "os/file.h"
#include "store/store.h"

namespace drover::app {
namespace {

constexpr auto database_entry = "drover.db";
constexpr auto config_entry = "config.yaml";
constexpr auto key_entry = "vault.key";
constexpr auto name_entry = "kubernetes-name";

/// The home's directories that an archive holds, by their names in it.
std::vector<formats::PackedPath> directories_of(const Home& home, bool with_work_dirs) {
  std::vector<formats::PackedPath> paths{{home.logs(), "logs"}, {home.uploads(), "uploads"}};
  if (with_work_dirs)
    paths.insert(paths.end(), {{home.work(), "work"}, {home.outputs(), "outputs"}});
  return paths;
}

/// A consistent copy of the database, in the home.
Result<std::string> take_snapshot(const Home& home) {
  client::Client client({.socket = home.socket()});
  if (client.status()) return TRY(client.snapshot())->path;
  if (!os::exists(home.database())) {
    return fail(ErrorCode::NotFound, formatted("there is no database in {}", home.root()),
                "run this as the server's account, with its DROVER_HOME");
  }
  TRY(prepare_home(home));
  const auto lock = TRY(HomeLock::take(home));
  std::string path = formatted("{}/snapshot-{}.db", home.staging(), to_hex(random_bytes(6)));
  TRY(TRY(store::Store::open(home.database()))->copy_to(path));
  return path;
}

Result<> write_archive(const std::string& file, const std::vector<formats::PackedPath>& paths) {
  const std::string partial = file + ".partial";
  const Fd output = TRY(os::open_file(partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW));
  Result<> written = formats::pack_tar(
      paths, true, [&](std::string_view bytes) { return os::write_all(output.get(), bytes); });
  if (written && (::fsync(output.get()) != 0 || ::rename(partial.c_str(), file.c_str()) != 0)) {
    written = fail_errno("cannot write " + printable(file));
  }
  if (!written) ::unlink(partial.c_str());
  return written;
}

Result<> move_file(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) return fail_errno("cannot create " + to);
  return {};
}

/// A key that the home already has may be the only one to a database that was moved aside.
Result<> restore_key(const Home& home, const std::string& unpacked) {
  const std::string path = auth::Vault::key_path(home);
  const std::string key = TRY(os::read_file(unpacked));
  if (os::exists(path) && os::read_file(path).value_or("") != key) {
    TRY(move_file(path, formatted("{}.replaced-{}", path, to_hex(random_bytes(4)))));
  }
  return os::replace_file(path, key, 0600);
}

Result<> restore_through(const std::string& scratch, const Home& home, const std::string& file) {
  const Fd archive = TRY(os::open_file(file, O_RDONLY));
  TRY(os::make_directory(scratch, 0700));
  const Fd directory = TRY(os::open_file(scratch, O_RDONLY | O_DIRECTORY));
  formats::UnpackBudget unlimited{{INT64_MAX}, INT64_MAX};
  TRY(formats::unpack(archive.get(), file, directory.get(), unlimited, true));

  const auto unpacked = [&](std::string_view name) { return formatted("{}/{}", scratch, name); };
  if (!os::exists(unpacked(database_entry))) {
    return fail(ErrorCode::Invalid, formatted("{} is not a backup of Drover", quote(file)),
                "give a file that `drover backup` wrote");
  }
  TRY(store::Store::examine(unpacked(database_entry)));
  TRY(TRY(store::Store::open(unpacked(database_entry)))->mark_behind());

  // What the home still has is newer than the archive's copy, and stays.
  for (const auto& [path, name] : directories_of(home, true)) {
    for (const auto& entry :
         os::list_directory(unpacked(name)).value_or(std::vector<std::string>{})) {
      const std::string target = formatted("{}/{}", path, entry);
      if (!os::exists(target)) TRY(move_file(formatted("{}/{}", unpacked(name), entry), target));
    }
  }
  if (os::exists(unpacked(config_entry)) && !os::exists(home.config())) {
    TRY(move_file(unpacked(config_entry), home.config()));
  }
  if (os::exists(unpacked(key_entry))) TRY(restore_key(home, unpacked(key_entry)));
  if (os::exists(unpacked(name_entry))) {
    TRY(move_file(unpacked(name_entry), engines::kubernetes::server_name_path(home)));
  }
  if (::syncfs(directory.get()) != 0) return fail_errno("cannot write " + home.root());
  TRY(store::Store::replace(home.database(), unpacked(database_entry)));
  return os::sync_directory(home.store());
}

}  // namespace

Result<> backup(const std::string& file, bool with_work_dirs) {
  if (file == "-")
    return fail(ErrorCode::Invalid, "a backup cannot go to standard output", "name a file");
  if (os::exists(file)) {
    return fail(ErrorCode::Conflict, quote(file) + " already exists",
                "name a new file, or remove it");
  }
  const Home home = TRY(Home::of_this_account());
  const std::string snapshot = TRY(take_snapshot(home));
  std::vector<formats::PackedPath> paths = directories_of(home, with_work_dirs);
  paths.insert(paths.begin(), {snapshot, database_entry});
  std::error_code no_key;
  const std::string key = std::filesystem::canonical(auth::Vault::key_path(home), no_key);
  if (!no_key) paths.push_back({key, key_entry});
  const std::string name = engines::kubernetes::server_name_path(home);
  if (os::exists(name)) paths.push_back({name, name_entry});
  const auto server = client::Client({.socket = home.socket()}).status();
  std::error_code absent;
  const std::string config =
      std::filesystem::canonical(server ? server->value.config : home.config(), absent);
  if (!absent) paths.push_back({config, config_entry});
  const Result<> written = write_archive(file, paths);
  ::unlink(snapshot.c_str());
  TRY(written);
  return os::write_all(
      STDOUT_FILENO,
      formatted("Backed up {} to {}, with {}\n{}\n", printable(home.root()), printable(file),
                absent ? "no configuration file" : printable(config),
                no_key ? "The home has no vault.key, so the backup's secrets cannot be read."
                       : "It holds the key to its secrets, so keep it private."));
}

Result<> restore(const std::string& file) {
  const Home home = TRY(Home::of_this_account());
  TRY(prepare_home(home));
  const auto lock = TRY(HomeLock::take(home));
  if (os::exists(home.database())) {
    return fail(
        ErrorCode::Conflict, formatted("{} already has a database", home.root()),
        formatted("move {} aside first, or set DROVER_HOME to a new directory", home.store()));
  }
  const std::string scratch = home.staging() + "/restore";
  TRY(os::remove_tree(scratch));
  const Result<> restored = restore_through(scratch, home, file);
  (void)os::remove_tree(scratch);
  TRY(restored);
  return os::write_all(
      STDOUT_FILENO,
      formatted(
          "Restored {}. Start it with `drover up`; workloads that had not ended will be Stopped, "
          "unless they are found still running.\n",
          printable(home.root())));
}

}  // namespace drover::app
