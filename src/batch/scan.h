/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding profiles, programs and containers by their content.  Only regular
   files are opened, and links to folders are followed only where they are
   named.  */

#ifndef GP_GMON_BATCH_SCAN_H
#define GP_GMON_BATCH_SCAN_H

#include "base/arena.h"
#include "convert/context.h"

enum
{
  /* How much of a file is read to tell what it is.  */
  SCAN_HEAD_SIZE = 8192
};

/* Paths have their folders resolved, so a file has one spelling.  */
struct found_file
{
  const char *path;
  const char *file; /* Where it can be opened: PATH, or a member's copy.  */
  struct stat status;
  bool is_report;     /* For a profile: whether it is gprof's text.  */
  bool want_profiles; /* For a container: whether it is more than a source of
                         programs.  */
  bool is_optional; /* It merely lies in a folder of programs, so its damage is
                       no failure.  */
};

typedef VECTOR (struct found_file) found_list;

struct scan_failure
{
  const char *path;
  const struct error *error;
};

struct scan
{
  found_list profiles, programs, containers;
  VECTOR (struct scan_failure) failures;
  const struct error *transient; /* One that may have hidden a program.  */
  struct arena arena;            /* For the paths and errors.  */
};

void scan_deinit (struct scan *scan);

/* SCAN takes over ERR.  */
void scan_add_failure (struct scan *scan, const char *path, struct error *err);

enum scan_role
{
  SCAN_FOR_PROGRAMS,
  SCAN_FOR_ALL,
  SCAN_OPERAND /* Likewise, and a file that is of no use is a failure.  */
};

/* Look at the file PATH or at everything under the folder PATH.  */
void scan_path (struct scan *scan, const struct context *context,
                const char *path, enum scan_role role);

/* Look at FILE, which is shown as PATH.  Return whether it was listed.  */
bool scan_file (struct scan *scan, const char *path, const char *file,
                bool want_profiles);

/* Sort each list by path, and leave each file in it once.  */
void scan_finish (struct scan *scan);

/* Whether a file with this NAME and HEAD, its first bytes, could be listed. */
bool scan_may_list (const char *name, const struct bytebuf *head,
                    bool want_profiles);

/* Whether NAME is usual for a profile or a container.  Such a file is never
   passed over in silence.  */
bool scan_expects (const char *name);

/* A tar or zip file.  */
struct container
{
  const struct found_file *source;
  bool want_profiles; /* Otherwise only programs are taken.  */
  const char *copies; /* The folder for the copies.  */
  size_t number; /* Different for each container that shares that folder.  */
  struct scan members; /* A path is the container's, followed by a name.  */
  size_t first_task;   /* The batch's number for the first of its profiles.  */
};

/* Read CONTAINER and those inside it, to fill its members.  */
void container_unpack (struct container *container,
                       const struct context *context);

#endif
