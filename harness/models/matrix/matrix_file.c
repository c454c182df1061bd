// Tells the kinds of file apart, and finds an array in a .npz through libzip.
#include "harness/models/matrix/matrix_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zip.h>

#include "base/files.h"

// Takes the array that is asked for, or else the only one, or else the one named for the role.
static sy_status find_member(sy_matrix_file *file, const char *asked, zip_stat_t *found,
                             sy_error *error) {
  SY_AUTO(sy_text) listing = {0};
  size_t arrays = 0, named = 0;
  zip_stat_t member;
  for (zip_uint64_t i = 0; zip_stat_index(file->archive, i, 0, &member) == 0; i++) {
    if (!sy_ends_with(member.name, ".npy")) continue;
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)(strlen(member.name) - strlen(".npy")), member.name);
    const bool wanted = asked ? strcmp(name, asked) == 0 : sy_is_one_of(name, file->role.names);
    if (wanted || arrays == 0) *found = member;
    named += wanted;
    sy_text_printf(&listing, "%s%s", arrays++ ? ", " : "", name);
  }
  if (arrays == 0) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: it is a spreadsheet, or an archive without NumPy arrays. Save a "
                   "spreadsheet as CSV",
                   file->path);
  }
  if (named == 1 || (!asked && arrays == 1)) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s: it holds %.1000s. Pick one, as FILE.npz:NAME",
                 file->path, sy_text_string(&listing));
}

static sy_status open_npz(sy_matrix_file *file, const char *path, const char *asked,
                          sy_error *error) {
  int cause = 0;
  file->archive = zip_open(path, ZIP_RDONLY, &cause);
  if (!file->archive) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: %s", path,
                   cause == ZIP_ER_NOENT ? strerror(ENOENT)
                                         : "it is not a whole zip archive, as a .npz must be");
  }
  zip_stat_t found = {0};
  SY_TRY(find_member(file, asked, &found, error));
  file->member = zip_fopen_index(file->archive, found.index, 0);
  if (file->member) return sy_npy_start(file, (int64_t)found.size, error);
  return sy_fail(error, SY_ERROR_INPUT, "%s: %s", file->path, zip_strerror(file->archive));
}

sy_status sy_matrix_file_open(const char *path, sy_matrix_role role, sy_matrix_file *file,
                              sy_error *error) {
  *file = (sy_matrix_file){.path = path, .role = role, .stream = fopen(path, "rb")};
  const char *colon = strrchr(path, ':');
  if (!file->stream && colon && colon - path >= 4 && sy_starts_with(colon - 4, ".npz")) {
    sy_path archive;
    SY_TRY(sy_path_format(&archive, error, "%.*s", (int)(colon - path), path));
    return open_npz(file, archive.text, colon + 1, error);
  }
  struct stat facts;
  if (!file->stream || fstat(fileno(file->stream), &facts) != 0) {
    return sy_cannot_read(path, errno, error);
  }
  // A pipe can be read only once, so it must be a .npy.
  if (!S_ISREG(facts.st_mode)) return sy_npy_start(file, -1, error);
  char start[4] = {0};
  if (fread(start, 1, sizeof start - 1, file->stream) > 0 && start[0] == SY_NPY_MAGIC[0]) {
    rewind(file->stream);
    return sy_npy_start(file, facts.st_size, error);
  }
  fclose(file->stream);
  file->stream = NULL;
  if (sy_is_one_of(start, "PK\3|PK\5")) return open_npz(file, path, NULL, error);
  if (role.is_array)
    return sy_fail(error, SY_ERROR_INPUT, "%s: it is not a .npy or a .npz file", path);
  return sy_csv_matrix_start(file, error);
}

void sy_matrix_file_close(sy_matrix_file *file) {
  if (file->stream) fclose(file->stream);
  if (file->member) zip_fclose(file->member);
  if (file->archive) zip_discard(file->archive);
  free(file->cells.items);
  *file = (sy_matrix_file){0};
}
