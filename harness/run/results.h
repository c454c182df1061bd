#include "harness/report/folder.h"
