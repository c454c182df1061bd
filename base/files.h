// Files and folders. A file that cannot be read is bad input; one that cannot be written is a
// fault of the environment.
#ifndef SY_BASE_FILES_H
#define SY_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

#define SY_TEXT_FILE_LIMIT ((size_t)16 << 20)  // bytes

typedef struct {
  char text[4096];
} sy_path;

// Both fail only when the result is too long. The arguments may point into the result.
sy_status sy_path_format(sy_path *path, sy_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// An absolute `name` is taken as it is.
sy_status sy_path_join(sy_path *path, const char *folder, const char *name, sy_error *error);

// The failure for a cause such as errno.
sy_status sy_cannot_read(const char *path, int cause, sy_error *error);
sy_status sy_cannot_write(const char *path, int cause, sy_error *error);

// The absolute path of something that exists, with links resolved.
sy_status sy_path_resolve(sy_path *path, const char *name, sy_error *error);
void sy_path_to_parent(sy_path *path);  // "a/b" becomes "a", and "b" becomes "."
const char *sy_base_name(const char *path);

bool sy_is_file(const char *path);
bool sy_find_file(const char *folder, const char *name, sy_path *path);  // joins, and asks that
bool sy_is_directory(const char *path);
bool sy_is_same_file(const char *a, const char *b);  // or folder, by whatever names

// Reads a file or a pipe of at most `limit` bytes. Free the contents with sy_text_free.
sy_status sy_read_file(const char *path, size_t limit, sy_text *contents, sy_error *error);

// A file that appears whole or not at all: it is written under another name, and then renamed.
// Errors of the stream are found when it is committed.
typedef struct {
  FILE *stream;
  sy_path path, temporary;
} sy_output;

sy_status sy_output_open(sy_output *output, const char *path, sy_error *error);
sy_status sy_output_open_in(sy_output *output, const char *folder, const char *name,
                            sy_error *error);
sy_status sy_output_commit(sy_output *output, sy_error *error);  // closes it, also on failure
void sy_output_discard(sy_output *output);                       // does nothing once it is closed

// Writes a whole file in that way.
sy_status sy_write_file(const char *path, const void *bytes, size_t count, sy_error *error);
// The same for a text, unless that ran out of memory. `folder` may be NULL if `name` is a path.
sy_status sy_write_text(const char *folder, const char *name, const sy_text *text, sy_error *error);

sy_status sy_make_directories(const char *path, sy_error *error);  // like mkdir -p
sy_status sy_remove_tree(const char *path, sy_error *error);       // like rm -rf

// Makes a private folder whose name is `prefix` and six random characters.
sy_status sy_make_temporary_directory(const char *prefix, sy_path *path, sy_error *error);

// Adds the names in a folder, sorted, without those that start with a dot.
sy_status sy_list_directory(const char *path, sy_strings *names, sy_error *error);

#endif
