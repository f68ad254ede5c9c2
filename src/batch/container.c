/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tar and zip files.  The members that a batch can use are copied to a private
   folder, under names that cannot lead out of it.  No symbolic link is ever
   created there.  */

#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/staging.h"
#include "base/stream.h"
#include "batch/scan.h"
#include "experiment/experiment.h"
#include "input/input.h"

#define UNPACK_FIRST "Unpack it with another tool, and convert what is in it"

enum
{
  NESTING_LIMIT = 4,
  LINK_LIMIT = 40, /* In a chain, as on Linux.  */
  RESTART_LIMIT = 8,
  MEMBER_LIMIT = 1 << 22,

  /* A histogram is mostly zeros, so profiles shrink a thousandfold.  A member
     as large as this is something else, and shrinks far less.  */
  LARGE_MEMBER = 1 << 30,
  LARGE_MEMBER_RATIO = 200,
  TOTAL_RATIO = 5000,

  PIECE_SIZE = 1 << 18,
  HOLE_SIZE = 1 << 12
};

struct unpacking
{
  const struct container *container;
  const struct context *context;
  struct scan *found;
  uint64_t bytes, members; /* Of the containers inside it too.  */
  bool must_stop;          /* After a limit or a signal.  */

  /* The container that is being read.  */
  const char *path;
  const char *folder; /* For its copies.  */
  struct stream stream;
  struct bytebuf piece;
  struct map copies; /* Their names.  */
  struct map links;  /* Each one's target; NULL if it leads outside.  */
};

/* Return PATH as a relative one, with "__" in place of each "..".  */
static char *
clean_path (const char *path)
{
  return path_normalise (path + strspn (path, "/"), DOT_DOT_MASKED);
}

/* Return NULL if ENTRY's name is empty, or if it is part of an experiment.  */
static char *
member_name (struct archive_entry *entry)
{
  const char *name = archive_entry_pathname (entry);
  /* The programs in an experiment are no candidates.  */
  if (strstr (name, EXPERIMENT_SUFFIX "/" ARCHIVE_FOLDER "/")
      || strstr (name, OWN_PREFIX))
    return NULL;
  return clean_path (name);
}

/* If ENTRY, which is called NAME, is a link that stays inside its container,
   return the name that it leads to.  Otherwise return NULL.  */
static char *
link_target (struct archive_entry *entry, const char *name)
{
  const char *symbolic = archive_entry_symlink (entry);
  if (archive_entry_hardlink (entry))
    return clean_path (archive_entry_hardlink (entry));
  if (!symbolic || *symbolic == '/')
    return NULL;
  AUTO_FREE char *folder = path_folder (name);
  AUTO_FREE char *target = concat (folder, "/", symbolic, NULL);
  return path_normalise (target, DOT_DOT_BY_NAME);
}

static uint64_t
total_limit (const struct unpacking *state)
{
  uint64_t packed = (uint64_t)state->container->source->status.st_size;
  return max_u64 (2 * (uint64_t)LARGE_MEMBER,
                  min_u64 (packed, INT64_MAX / TOTAL_RATIO) * TOTAL_RATIO);
}

/* Count MORE bytes of a member that has SIZE in all.  */
static struct error *
check_limits (struct unpacking *state, uint64_t size, uint64_t more)
{
  uint64_t packed = (uint64_t)state->container->source->status.st_size;
  struct error *err;
  state->bytes += more;
  if (size > LARGE_MEMBER && size / LARGE_MEMBER_RATIO > packed)
    err = error_new ("%s: a member of over 1 GiB is past the limit of %d "
                     "times the container's size",
                     state->path, LARGE_MEMBER_RATIO);
  else if (state->bytes > total_limit (state))
    err = error_new ("%s: it expands past the limit of 2 GiB and of %d times "
                     "its size",
                     state->path, TOTAL_RATIO);
  else if (state->members > MEMBER_LIMIT)
    err = error_new ("%s: more than the limit of %d members", state->path,
                     MEMBER_LIMIT);
  else
    err = context_check_cancel (state->context);
  state->must_stop = err != NULL;
  return error_advise (err, NULL, UNPACK_FIRST);
}

/* Read enough of the current member to tell what it may be.  */
static struct error *
read_head (struct unpacking *state)
{
  struct bytebuf *head = &state->piece;
  head->size = 0;
  struct error *err = stream_read (&state->stream, SCAN_HEAD_SIZE, head);
  if (!err && state->container->want_profiles && head->size == SCAN_HEAD_SIZE
      && report_may_follow (head->data, head->size))
    err = stream_read (&state->stream, REPORT_REACH - head->size, head);
  return err;
}

/* Blocks of zeros become holes.  */
static bool
write_piece (int fd, const struct bytebuf *piece, uint64_t offset)
{
  static const char zeros[HOLE_SIZE];
  for (size_t start = 0, at = 0; start < piece->size; at += HOLE_SIZE)
    {
      size_t end = min_u64 (at, piece->size);
      if (end < piece->size
          && memcmp (piece->data + end, zeros,
                     min_u64 (HOLE_SIZE, piece->size - end))
                 != 0)
        continue;
      for (ssize_t done; start < end; start += (size_t)done)
        if ((done = pwrite (fd, piece->data + start, end - start,
                            (off_t)(offset + start)))
            < 0)
          return false;
      start = at + HOLE_SIZE;
    }
  return true;
}

static char *
copy_path (const struct unpacking *state, const char *name)
{
  return concat (state->folder, "/", name, NULL);
}

static bool
make_room_for (const char *copy)
{
  AUTO_FREE char *folder = path_folder (copy);
  return path_make_folders (folder);
}

/* What is made from a copy gets its mode, so that is the stricter of the
   member's and the container's.  */
static int
create_copy (const struct unpacking *state, const char *name, mode_t mode)
{
  AUTO_FREE char *copy = copy_path (state, name);
  mode &= state->container->source->status.st_mode;
  mode = mode & S_IROTH ? mode & DEFFILEMODE : 0;
  if (!make_room_for (copy))
    return -1;
  return open (copy, O_WRONLY | O_CREAT | O_EXCL, mode | S_IRUSR | S_IWUSR);
}

/* What it costs to pass over a member.  Holes cost nothing.  */
static uint64_t
stored_size (struct archive_entry *entry)
{
  return archive_entry_sparse_count (entry)
             ? 0
             : (uint64_t)archive_entry_size (entry);
}

/* The member's head has been read.  A zip file need not state sizes.  */
static struct error *
copy_member (struct unpacking *state, struct archive_entry *entry,
             const char *member)
{
  uint64_t size = 0, stated = stored_size (entry);
  AUTO_FREE char *name = xstrdup (member);
  struct timespec date
      = { archive_entry_mtime (entry), archive_entry_mtime_nsec (entry) };
  AUTO_CLOSE int fd = create_copy (state, name, archive_entry_perm (entry));
  if (fd < 0 && errno == EEXIST)
    {
      /* Appending to a tar file keeps the earlier member of that name.  */
      free (name);
      name = xasprintf ("%s~%" PRIu64, member, state->members + 1);
      fd = create_copy (state, name, archive_entry_perm (entry));
    }
  bool written = fd >= 0;
  while (written && state->piece.size
         && (written = write_piece (fd, &state->piece, size)))
    {
      size += state->piece.size;
      struct error *err
          = check_limits (state, size, size > stated ? state->piece.size : 0);
      state->piece.size = 0;
      if (err
          || (err = stream_read (&state->stream, PIECE_SIZE, &state->piece)))
        return err;
    }
  if (!written || ftruncate (fd, (off_t)size) != 0
      || futimens (fd, (struct timespec[]){ date, date }) != 0)
    return error_errno ("%s: cannot unpack", state->stream.path);
  map_insert_text (&state->copies, name);
  return NULL;
}

/* Report ERR, if any, and go on with the rest.  */
static void
add_failure (struct unpacking *state, const char *path, struct error *err)
{
  const struct container *container = state->container;
  /* Damage to a container that is up to date was reported at the time.  */
  bool is_quiet
      = container->source->is_optional
        || container->want_profiles != container->source->want_profiles;
  if (err && err->is_from_system)
    state->found->transient = err;
  if (err && (err->is_from_system || !is_quiet))
    scan_add_failure (state->found, path, err);
  else
    error_free (err);
}

static struct error *
take_file (struct unpacking *state, struct archive_entry *entry,
           const char *name)
{
  if (archive_entry_is_data_encrypted (entry))
    return error_advise (error_new ("%s: it is encrypted", state->stream.path),
                         NULL, UNPACK_FIRST);
  struct error *err = read_head (state);
  if (!err
      && scan_may_list (name, &state->piece, state->container->want_profiles))
    err = copy_member (state, entry, name);
  return error_advise (err, NULL, UNPACK_FIRST);
}

/* A bad member fails alone.  If the damage is in the container itself, the
   next header cannot be read either.  */
static struct error *
take_member (struct unpacking *state, struct archive_entry *entry)
{
  struct error *err
      = check_limits (state, stored_size (entry), stored_size (entry));
  AUTO_FREE char *name = err ? NULL : member_name (entry);
  if (!name)
    return err;
  if (archive_entry_hardlink (entry) || archive_entry_symlink (entry))
    {
      struct map_entry *link = map_insert_text (&state->links, name);
      link->value
          = arena_keep (&state->found->arena, link_target (entry, name));
    }
  else if (archive_entry_filetype (entry) == AE_IFREG)
    {
      AUTO_FREE char *shown = concat (state->path, "/", name, NULL);
      state->stream.path = shown;
      err = take_file (state, entry, name);
      state->stream.path = state->path;
      if (state->must_stop)
        return err;
      add_failure (state, shown, err);
    }
  return NULL;
}

/* Return the name of the copy that LINK leads to, or NULL.  */
static const char *
follow_link (const struct unpacking *state, const struct map_entry *link)
{
  for (int steps = 0; steps < LINK_LIMIT && link && link->value; steps++)
    {
      if (map_find_text (&state->copies, link->value))
        return link->value;
      link = map_find_text (&state->links, link->value);
    }
  return NULL;
}

/* A link becomes a further name of the copy that it leads to.  */
static void
take_link (struct unpacking *state, const struct map_entry *member)
{
  const char *target = follow_link (state, member);
  AUTO_FREE char *shown = concat (state->path, "/", member->key, NULL);
  AUTO_FREE char *to = copy_path (state, member->key);
  AUTO_FREE char *from = target ? copy_path (state, target) : NULL;
  if (!from)
    {
      if (state->container->want_profiles && scan_expects (member->key))
        add_failure (state, shown,
                     error_new ("%s: it is a link to no profile in its "
                                "container",
                                shown));
    }
  else if (make_room_for (to) && link (from, to) == 0)
    map_insert_text (&state->copies, member->key);
  else if (errno != EEXIST)
    add_failure (state, shown, error_errno ("%s: cannot unpack", shown));
}

/* Newer versions of libarchive give up on a zip file after a member with
   damaged data.  Read it again, passing over the first COUNT members.  */
static bool
restart_zip (struct stream *stream, uint64_t count)
{
  struct stream old = *stream;
  if (archive_format (old.archive) != ARCHIVE_FORMAT_ZIP || old.system_error
      || lseek (old.fd, 0, SEEK_SET) != 0)
    return false;
  stream_deinit (stream);
  struct error *err = stream_open (stream, old.fd, old.path, STREAM_CONTAINER);
  stream->size_limit = old.size_limit;
  bool is_open = !err;
  error_free (err);
  for (struct archive_entry *entry; is_open && count; count--)
    is_open
        = archive_read_next_header (stream->archive, &entry) != ARCHIVE_FATAL;
  return is_open;
}

/* After a damaged header, libarchive looks for the next valid one.  A warning
   is about the spelling of a name.  */
static struct error *
take_members (struct unpacking *state)
{
  struct stream *stream = &state->stream;
  struct archive_entry *entry;
  struct error *err = NULL;
  bool is_damaged = false, is_empty = true;
  uint64_t first = state->members, restarts = 0;
  for (int result;
       !err
       && (result = archive_read_next_header (stream->archive, &entry))
              != ARCHIVE_EOF;
       state->members++)
    {
      if (result == ARCHIVE_FATAL && restarts++ < RESTART_LIMIT
          && restart_zip (stream, state->members - first)
          && (result = archive_read_next_header (stream->archive, &entry))
                 == ARCHIVE_EOF)
        break;
      bool is_valid = (result == ARCHIVE_OK || result == ARCHIVE_WARN)
                      && archive_entry_pathname (entry);
      is_damaged |= !is_valid;
      is_empty = false;
      if (result == ARCHIVE_FATAL)
        return stream_error (stream);
      err = is_valid ? take_member (state, entry) : check_limits (state, 0, 0);
    }
  if (err || (err = stream_finish (stream)))
    return err;
  const char *fault
      = is_empty     ? "it has no members, so it may be damaged"
        : is_damaged ? "a header is damaged; the other members are used"
        : stream_lacks_end_mark (stream)
            ? "tar's end mark is missing, so it may be cut short; the members "
              "before the cut are used"
            : NULL;
  if (fault)
    add_failure (state, state->path, error_new ("%s: %s", state->path, fault));
  return NULL;
}

static struct error *
read_container (struct unpacking *state, const char *file)
{
  if (has_suffix (state->path, ".7z") || has_suffix (state->path, ".rar"))
    return error_advise (error_new ("%s: %s files are not supported",
                                    state->path,
                                    strrchr (state->path, '.') + 1),
                         NULL, UNPACK_FIRST);
  struct stat status;
  AUTO_CLOSE int fd = open (file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (fd < 0 || fstat (fd, &status) != 0)
    return error_errno ("%s", state->path);
  struct error *err
      = stream_open (&state->stream, fd, state->path, STREAM_CONTAINER);
  state->stream.size_limit = (int64_t)total_limit (state);
  if (!err && !(err = take_members (state)))
    err = file_check_unchanged (fd, state->path, &status);
  stream_deinit (&state->stream);
  return err;
}

/* Nothing of a damaged container is used: a checksum comes only at its end. */
static void
unpack_one (struct unpacking *state, struct found_file source, size_t number)
{
  const struct container *container = state->container;
  struct scan *found = state->found;
  state->path = source.path;
  state->folder
      = arena_keep (&found->arena, xasprintf ("%s/%zu-%zu", container->copies,
                                              container->number, number));
  size_t failures = found->failures.count;
  struct error *err = read_container (state, source.file);
  /* The member at a cut has failed too, for the same reason.  */
  if (err && !err->is_from_system && !found->transient)
    found->failures.count = failures;
  VECTOR_FOR_EACH (link, &state->links.entries)
    if (!err)
      take_link (state, *link);
  VECTOR_FOR_EACH (each, &state->copies.entries)
    {
      AUTO_FREE char *shown = concat (source.path, "/", (*each)->key, NULL);
      AUTO_FREE char *copy = copy_path (state, (*each)->key);
      if (err || !scan_file (found, shown, copy, container->want_profiles))
        unlink (copy);
    }
  map_deinit (&state->copies);
  map_deinit (&state->links);
  state->copies = state->links = (struct map){ 0 };
  add_failure (state, source.path, err);
}

void
container_unpack (struct container *container, const struct context *context)
{
  struct scan *found = &container->members;
  struct unpacking state
      = { .container = container, .context = context, .found = found };
  unpack_one (&state, *container->source, 0);
  /* Each round reads the containers that the round before has found.  */
  for (size_t depth = 2, next = 0; next < found->containers.count; depth++)
    for (size_t end = found->containers.count; next < end; next++)
      {
        const struct found_file inner = found->containers.items[next];
        if (depth <= NESTING_LIMIT)
          unpack_one (&state, inner, next + 1);
        else
          add_failure (
              &state, inner.path,
              error_advise (error_new ("%s: containers are nested deeper than "
                                       "the limit of %d",
                                       inner.path, NESTING_LIMIT),
                            NULL, UNPACK_FIRST));
        unlink (inner.file);
      }
  bytebuf_deinit (&state.piece);
}
