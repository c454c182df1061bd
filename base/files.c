// Files and folders.
#define _DARWIN_C_SOURCE  // for mkdtemp on macOS
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

sy_status sy_path_format(sy_path *path, sy_error *error, const char *format, ...) {
  sy_path fresh;
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
  va_end(arguments);
  if (length < 0 || (size_t)length >= sizeof fresh.text) {
    return sy_fail(error, SY_ERROR_INPUT, "the path is too long: %.200s...", fresh.text);
  }
  memcpy(path->text, fresh.text, (size_t)length + 1);
  return SY_OK;
}

sy_status sy_path_join(sy_path *path, const char *folder, const char *name, sy_error *error) {
  if (name[0] == '/' || folder[0] == '\0') return sy_path_format(path, error, "%s", name);
  return sy_path_format(path, error, "%s%s%s", folder, sy_ends_with(folder, "/") ? "" : "/", name);
}

sy_status sy_cannot_read(const char *path, int cause, sy_error *error) {
  return sy_fail(error, SY_ERROR_INPUT, "cannot read %s: %s", path, strerror(cause));
}

sy_status sy_cannot_write(const char *path, int cause, sy_error *error) {
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s: %s", path, strerror(cause));
}

sy_status sy_path_resolve(sy_path *path, const char *name, sy_error *error) {
  char *resolved = realpath(name, NULL);
  if (!resolved) return sy_cannot_read(name, errno, error);
  const sy_status status = sy_path_format(path, error, "%s", resolved);
  free(resolved);
  return status;
}

void sy_path_to_parent(sy_path *path) {
  char *slash = strrchr(path->text, '/');
  if (slash) {
    slash[slash == path->text] = '\0';
  } else {
    memcpy(path->text, ".", 2);
  }
}

const char *sy_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool sy_is_file(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool sy_find_file(const char *folder, const char *name, sy_path *path) {
  sy_error ignored;
  return sy_path_join(path, folder, name, &ignored) == SY_OK && sy_is_file(path->text);
}

bool sy_is_directory(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool sy_is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static sy_status too_large(const char *path, size_t limit, sy_error *error) {
  return sy_fail(error, SY_ERROR_INPUT, "%s is larger than the limit of %zu bytes", path, limit);
}

static sy_status read_to_end(int file, const char *path, size_t limit, sy_text *contents,
                             sy_error *error) {
  struct stat facts;
  if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && (uint64_t)facts.st_size > limit) {
    return too_large(path, limit, error);
  }
  for (;;) {
    char block[1 << 16];
    const ssize_t count = read(file, block, sizeof block);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return sy_cannot_read(path, errno, error);
    if ((size_t)count > limit - contents->length) return too_large(path, limit, error);
    sy_text_append(contents, block, (size_t)count);
    if (count == 0 || contents->failed) return sy_text_status(contents, error);
  }
}

sy_status sy_read_file(const char *path, size_t limit, sy_text *contents, sy_error *error) {
  *contents = (sy_text){0};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return sy_cannot_read(path, errno, error);
  const sy_status status = read_to_end(file, path, limit, contents, error);
  close(file);
  if (status != SY_OK) sy_text_free(contents);
  return status;
}

sy_status sy_output_open(sy_output *output, const char *path, sy_error *error) {
  output->stream = NULL;
  SY_TRY(sy_path_format(&output->path, error, "%s", path));
  // Not mkstemp, whose files only their owner may read.
  int file = -1;
  for (int attempt = 0; file < 0; attempt++) {
    SY_TRY(sy_path_format(&output->temporary, error, "%s.%ld-%d.partial", path, (long)getpid(),
                          attempt));
    file = open(output->temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno != EEXIST) return sy_cannot_write(path, errno, error);
  }
  output->stream = fdopen(file, "wb");
  if (output->stream) return SY_OK;
  close(file);
  unlink(output->temporary.text);
  return sy_out_of_memory(error);
}

sy_status sy_output_open_in(sy_output *output, const char *folder, const char *name,
                            sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, folder, name, error));
  return sy_output_open(output, path.text, error);
}

sy_status sy_output_commit(sy_output *output, sy_error *error) {
  int cause = 0;
  if (fflush(output->stream) != 0 || ferror(output->stream)) cause = errno ? errno : EIO;
  if (fclose(output->stream) != 0 && cause == 0) cause = errno;
  output->stream = NULL;
  if (cause == 0 && rename(output->temporary.text, output->path.text) != 0) cause = errno;
  if (cause == 0) return SY_OK;
  unlink(output->temporary.text);
  return sy_cannot_write(output->path.text, cause, error);
}

void sy_output_discard(sy_output *output) {
  if (!output->stream) return;
  fclose(output->stream);
  output->stream = NULL;
  unlink(output->temporary.text);
}

sy_status sy_write_file(const char *path, const void *bytes, size_t count, sy_error *error) {
  sy_output output;
  SY_TRY(sy_output_open(&output, path, error));
  if (count > 0) fwrite(bytes, 1, count, output.stream);
  return sy_output_commit(&output, error);
}

sy_status sy_write_text(const char *folder, const char *name, const sy_text *text,
                        sy_error *error) {
  sy_path path;
  SY_TRY(sy_text_status(text, error));
  if (folder) SY_TRY(sy_path_join(&path, folder, name, error));
  return sy_write_file(folder ? path.text : name, sy_text_string(text), text->length, error);
}

sy_status sy_make_directories(const char *path, sy_error *error) {
  sy_path part;
  SY_TRY(sy_path_format(&part, error, "%s", path));
  const size_t length = strlen(path);
  for (size_t i = length > 0; i <= length; i++) {
    if (path[i] != '/' && path[i] != '\0') continue;
    part.text[i] = '\0';
    const int cause = mkdir(part.text, 0777) == 0 ? 0 : errno;
    if (cause != 0 && !sy_is_directory(part.text)) {
      return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot make the folder %s: %s", part.text,
                     strerror(cause));
    }
    part.text[i] = path[i];
  }
  return SY_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts;
  (void)kind;
  (void)place;
  return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

sy_status sy_remove_tree(const char *path, sy_error *error) {
  if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot remove %s: %s", path, strerror(errno));
}

sy_status sy_make_temporary_directory(const char *prefix, sy_path *path, sy_error *error) {
  SY_TRY(sy_path_format(path, error, "%sXXXXXX", prefix));
  return mkdtemp(path->text) ? SY_OK : sy_cannot_write(path->text, errno, error);
}

static int by_bytes(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

sy_status sy_list_directory(const char *path, sy_strings *names, sy_error *error) {
  DIR *folder = opendir(path);
  if (!folder) return sy_cannot_read(path, errno, error);
  for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
    if (entry->d_name[0] != '.') sy_strings_add(names, "%s", entry->d_name);
  }
  closedir(folder);
  if (names->count > 1) qsort((void *)names->items, names->count, sizeof(char *), by_bytes);
  return sy_strings_status(names, error);
}
