// SCALE-Sim's configuration files, of versions 1 to 3, as machines.
#ifndef SY_HARNESS_MACHINE_SCALESIM_H
#define SY_HARNESS_MACHINE_SCALESIM_H

#include <stdbool.h>

#include "base/error.h"
#include "base/notices.h"
#include "base/options/ini.h"
#include "harness/machine/settings.h"

bool sy_is_scalesim_config(const sy_ini *ini);

// Notices say what the memory became, and list the keys that have no counterpart here.
sy_status sy_scalesim_config_read(sy_settings *settings, const sy_ini *ini, sy_notices notices,
                                  sy_error *error);

#endif
