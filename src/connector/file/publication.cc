#include "connector/file/publication.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <sstream>

#include "connector/file/hive.h"
#include "connector/file/store/posix.h"
#include "core/context.h"
#include "core/error.h"

namespace bowshot::files {
namespace {

constexpr std::string_view kHeading = "bowshot journal 1";
const std::string kJournal = "journal";
const std::string kDraft = "journal.draft";
const std::string kSuccess = "_SUCCESS";

using StagedFiles = std::map<std::string, Entry, std::less<>>;

Place WorkFolder(const Place& folder) { return {folder.store, folder / kWorkFolder}; }

arrow::Result<StagedFiles> ListStaged(const Place& folder) {
  ARROW_ASSIGN_OR_RAISE(auto entries, folder.store->List(folder / kWorkFolder, false));
  StagedFiles staged;
  for (Entry& entry : entries) {
    std::string name(BaseName(entry.path));
    if (entry.kind == Entry::Kind::kFile && !name.starts_with(kLockPrefix)) {
      staged.emplace(std::move(name), std::move(entry));
    }
  }
  return staged;
}

std::string JournalOf(const Change& change) {
  std::ostringstream text;
  text << kHeading << '\n';
  for (const auto& [staged, path] : change.additions) {
    text << "add " << Escape(staged) << ' ' << Escape(path) << '\n';
  }
  for (const std::string& path : change.removals) text << "remove " << Escape(path) << '\n';
  text << "end\n";
  return std::move(text).str();
}

bool StaysInside(std::string_view path) {
  return !path.empty() && path.find('\0') == std::string_view::npos &&
         std::ranges::count(SplitPath(path), "..") == 0;
}

arrow::Result<Change> ReadJournal(Store& store, const Entry& journal) {
  ARROW_ASSIGN_OR_RAISE(std::string bytes, ReadWhole(store, journal));
  std::istringstream text(std::move(bytes));
  Change change;
  std::string word;
  bool valid = std::getline(text, word) && word == kHeading;
  const auto next_path = [&] {
    std::string path;
    text >> path;
    path = Unescape(path);
    valid = valid && StaysInside(path);
    return path;
  };
  while (valid && text >> word) {
    if (word == "end") return change;
    valid = word == "add" || word == "remove";
    if (word == "add") change.additions.push_back({next_path(), next_path()});
    if (word == "remove") change.removals.push_back(next_path());
  }
  return arrow::Status::Invalid(store.Name(journal.path),
                                " is damaged, or was written by a later version of bowshot");
}

// Returns the folders above these paths, relative as they are, each after those inside it.
template <typename Paths>
std::vector<std::string> FoldersOf(const Paths& paths) {
  std::set<std::string, std::greater<>> folders;
  for (std::string_view path : paths) {
    while (!(path = Parent(path)).empty() && folders.emplace(path).second) {
    }
  }
  return {folders.begin(), folders.end()};
}

std::vector<std::string> NewFolders(const Change& change) {
  return FoldersOf(change.additions | std::views::transform(&Change::Addition::path));
}

// Syncs that wait together share the disk's flushes.
arrow::Status SyncAll(const Place& folder, const std::vector<std::string>& inside,
                      Context& context) {
  if (folder.store->remote()) return arrow::Status::OK();
  return ForEachFile(/*wait=*/true, context, inside.size(),
                     [&](size_t i) { return folder.store->Sync(folder / inside[i]); });
}

arrow::Status MakeAll(const Place& folder, const std::vector<std::string>& inside,
                      Context& context) {
  return ForEachFile(/*wait=*/false, context, inside.size(),
                     [&](size_t i) { return folder.store->MakeFolders(folder / inside[i]); });
}

void RemoveEmptyFolders(const Place& folder, const std::vector<std::string>& inside) {
  for (const std::string& path : inside) folder.store->RemoveEmptyFolder(folder / path);
}

// `staged` lacks the files that have already moved.
arrow::Status CarryOut(const Place& folder, const Change& change, const StagedFiles& staged,
                       Context& context) {
  Store& store = *folder.store;
  ARROW_RETURN_NOT_OK(store.Remove(folder / kSuccess));
  ARROW_RETURN_NOT_OK(ForEachFile(store.remote(), context, change.additions.size(), [&](size_t i) {
    const auto file = staged.find(change.additions[i].staged);
    if (file == staged.end()) return arrow::Status::OK();
    return store.Move(file->second, folder / change.additions[i].path);
  }));
  ARROW_RETURN_NOT_OK(ForEachFile(/*wait=*/true, context, change.removals.size(), [&](size_t i) {
    return store.Remove(folder / change.removals[i]);
  }));
  std::vector<std::string> touched = FoldersOf(change.removals);
  RemoveEmptyFolders(folder, touched);
  ARROW_RETURN_NOT_OK(WriteWhole(store, folder / kSuccess, ""));

  std::ranges::move(NewFolders(change), std::back_inserter(touched));
  touched.emplace_back();
  ARROW_RETURN_NOT_OK(SyncAll(folder, touched, context));
  return store.Remove(WorkFolder(folder) / kJournal);
}

// Does all that takes room on the disk or may be forbidden, while nothing has changed yet.
arrow::Status Prepare(const Place& folder, const Change& change, Context& context) {
  const Place work = WorkFolder(folder);
  ARROW_RETURN_NOT_OK(WriteWhole(*folder.store, work / kDraft, JournalOf(change)));
  ARROW_RETURN_NOT_OK(MakeAll(folder, NewFolders(change), context));
  ARROW_RETURN_NOT_OK(MakeAll(folder, FoldersOf(change.removals), context));
  std::vector<std::string> staged = {"", kDraft};
  for (const auto& addition : change.additions) staged.push_back(addition.staged);
  return SyncAll(work, staged, context);
}

}  // namespace

arrow::Status Publish(const Place& folder, const Change& change, FolderLock& lock,
                      Context& context) {
  ARROW_RETURN_NOT_OK(Prepare(folder, change, context));
  ARROW_ASSIGN_OR_RAISE(const StagedFiles staged, ListStaged(folder));
  const auto is_staged = [&](const auto& addition) { return staged.contains(addition.staged); };
  const Place work = WorkFolder(folder);
  if (!staged.contains(kDraft) || !std::ranges::all_of(change.additions, is_staged)) {
    return arrow::Status::IOError("files were removed from ", work.name(), " during this run");
  }
  ARROW_RETURN_NOT_OK(lock.Check());
  ARROW_RETURN_NOT_OK(context.CheckStop());

  ARROW_RETURN_NOT_OK(folder.store->Move(staged.at(kDraft), work / kJournal));
  arrow::Status status = folder.store->Sync(work.path);
  if (status.ok()) status = CarryOut(folder, change, staged, context);
  return Within("all rows have arrived, and the next run on " + folder.name() +
                    " will put their files in place. This one could not",
                status);
}

arrow::Status Recover(const Place& folder, Context& context) {
  ARROW_ASSIGN_OR_RAISE(const StagedFiles staged, ListStaged(folder));
  if (staged.empty()) return arrow::Status::OK();
  if (const auto journal = staged.find(kJournal); journal != staged.end()) {
    ARROW_ASSIGN_OR_RAISE(const Change change, ReadJournal(*folder.store, journal->second));
    // A loss of power may have undone them.
    ARROW_RETURN_NOT_OK(MakeAll(folder, NewFolders(change), context));
    ARROW_RETURN_NOT_OK(CarryOut(folder, change, staged, context));
    context.Notice("an earlier run had committed its rows to " + folder.name() +
                   " when it was cut short. Its files are now in place");
  }
  return DiscardStaged(folder, context);
}

arrow::Status DiscardStaged(const Place& folder, Context& context) {
  ARROW_ASSIGN_OR_RAISE(const StagedFiles staged, ListStaged(folder));
  if (staged.contains(kJournal)) return arrow::Status::OK();
  if (const auto draft = staged.find(kDraft); draft != staged.end()) {
    // No folder is made before the draft is whole.
    const auto change = ReadJournal(*folder.store, draft->second);
    if (change.ok()) RemoveEmptyFolders(folder, NewFolders(*change));
  }
  std::vector<std::string> paths;
  for (const auto& [name, entry] : staged) paths.push_back(entry.path);
  return ForEachFile(/*wait=*/true, context, paths.size(),
                     [&](size_t i) { return folder.store->Remove(paths[i]); });
}

arrow::Result<std::vector<PublishedFile>> ListPublished(const Place& folder) {
  ARROW_ASSIGN_OR_RAISE(auto entries, folder.store->List(folder.path, true));
  std::map<std::string, Entry> files;
  for (Entry& entry : entries) {
    std::string path(folder.Relative(entry));
    if (entry.kind == Entry::Kind::kFile) files.emplace(std::move(path), std::move(entry));
  }
  // Another user's run may keep its work folder to itself.
  const StagedFiles staged = ListStaged(folder).ValueOr(StagedFiles());
  if (const auto journal = staged.find(kJournal); journal != staged.end()) {
    ARROW_ASSIGN_OR_RAISE(const Change change, ReadJournal(*folder.store, journal->second));
    for (const auto& [name, path] : change.additions) {
      if (const auto file = staged.find(name); file != staged.end()) {
        files[path] = file->second;
      } else if (!files.contains(path)) {
        return FolderIsBusy(folder.name());
      }
    }
    for (const std::string& path : change.removals) files.erase(path);
  }
  std::vector<PublishedFile> published;
  published.reserve(files.size());
  for (auto& [path, entry] : files) published.push_back({path, std::move(entry)});
  return published;
}

bool IsChanging(const Place& folder) {
  return ListStaged(folder).ValueOr(StagedFiles()).contains(kJournal);
}

}  // namespace bowshot::files
