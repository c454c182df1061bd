// Finds this program and its data files.
#define _GNU_SOURCE       // for dladdr
#define _DARWIN_C_SOURCE  // the same on macOS
#include "base/locate.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const char marker[] = "csim/device/device.h";

sy_status sy_locate_self(sy_path *path, sy_error *error) {
  Dl_info self;
  const char *name = dladdr(marker, &self) && self.dli_fname ? self.dli_fname : "";
  // For an executable, Linux gives only the name that it was started by.
  if (!strstr(sy_base_name(name), ".so") && sy_is_file("/proc/self/exe")) name = "/proc/self/exe";
  if (sy_path_resolve(path, name, error) == SY_OK) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot find systole's own file: set SYSTOLE_DATA");
}

static bool holds_data(const char *folder) {
  sy_path path;
  return sy_find_file(folder, marker, &path);
}

sy_status sy_locate_data(sy_path *path, sy_error *error) {
  const char *chosen = getenv("SYSTOLE_DATA");
  if (chosen && *chosen) {
    if (holds_data(chosen)) return sy_path_resolve(path, chosen, error);
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "SYSTOLE_DATA is %s, which has no %s", chosen,
                   marker);
  }
  sy_path self;
  SY_TRY(sy_locate_self(&self, error));
  sy_path folder = self;
  while (strcmp(folder.text, "/") != 0) {
    sy_path_to_parent(&folder);
    SY_TRY(sy_path_join(path, folder.text, "share/systole", error));
    if (holds_data(path->text)) return SY_OK;
    *path = folder;
    if (holds_data(path->text)) return SY_OK;
  }
  return sy_fail(error, SY_ERROR_ENVIRONMENT,
                 "cannot find the RTL: no share/systole or checkout lies above %s. "
                 "Set SYSTOLE_DATA to the folder that holds rtl/ and csim/",
                 self.text);
}
