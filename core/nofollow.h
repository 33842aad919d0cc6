/* File operations that follow no symbolic link, in any part of an absolute path. A results folder
 * may be open to others, or come from a stranger; neither may redirect a read or a write.
 * Each returns -1 and sets errno on failure; ELOOP means a link or a special file. */
#pragma once

#include <sys/types.h>

/* From now on every path under `folder` fails with ESTALE once `witness` is no longer the file that
 * it is now, which the caller keeps open. So no thread writes into a folder that has taken the
 * place of ours. There is one guard at a time, and a NULL `folder` ends it. */
int nofollow_guard(const char *folder, const char *witness);

/* Opens regular files only, and for writing none that has a second name. A `mode` other than
 * -1 is given to the file, new or old, where its file system has modes. */
int nofollow_open(const char *path, int flags, int mode);

/* A `mode` or `owner` of -1 leaves the default. */
int nofollow_mkdir(const char *path, int mode, uid_t owner);

int nofollow_chmod(const char *path, mode_t mode);
int nofollow_rename(const char *from, const char *to);
int nofollow_remove(const char *path);
